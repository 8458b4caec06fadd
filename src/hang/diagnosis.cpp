#include "hang/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "hang/compiler_traces.h"
#include "hang/host_calls.h"
#include "hang/residency.h"
#include "hang/wording.h"

namespace gridlock::hang {
namespace {

using Needs = Crowd::Needs;
using report::Cause;
using report::Finding;

// The first byte or word that a crowd watches, to see later whether anything came near releasing it.
struct Sample {
  const Crowd* crowd;
  const std::byte* storage;
  std::string contents;

  [[nodiscard]] bool has_changed() const { return std::memcmp(storage, contents.data(), contents.size()) != 0; }
};

class Diagnosis {
 public:
  Diagnosis(device::Context& context, const engine::Engine::Pause& pause, std::span<const Crowd> crowds)
      : context_(context),
        crowds_(crowds),
        shortages_(find_shortages(pause.dispatcher())),
        host_facts_(describe_blocked_calls(context)),
        experiments_(context, pause, crowds) {
    for (const Crowd& crowd : crowds) {
      const Spot* spot = main_spot(*crowd.waits[0]);
      if (spot == nullptr || crowd.needs != Needs::kGlobalMemory) continue;
      samples_.push_back(
          {&crowd, spot->place.storage, {reinterpret_cast<const char*>(spot->place.storage), spot->bytes}});
    }
  }

  // What no outside help could end comes first; then each kind of help is tried, the smallest first.
  Verdict run() {
    for (const auto attempt :
         {&Diagnosis::endless_loop, &Diagnosis::lockstep, &Diagnosis::within_a_block, &Diagnosis::residency,
          &Diagnosis::stream_order, &Diagnosis::blocked_host, &Diagnosis::grid_barrier}) {
      if (std::optional<Finding> finding = (this->*attempt)()) return {with_host(*std::move(finding)), awaited_};
    }
    const Crowd* root = first(Needs::kGlobalMemory);
    return {with_host(no_signal(root == nullptr ? crowds_[0] : *root))};
  }

 private:
  [[nodiscard]] const Crowd* first(auto wanted) const {
    const auto found = std::ranges::find_if(crowds_, wanted);
    return found == crowds_.end() ? nullptr : &*found;
  }
  [[nodiscard]] const Crowd* first(Needs needs) const {
    return first([&](const Crowd& crowd) { return crowd.needs == needs; });
  }

  // Help from outside reaches a crowd that watches shared memory only through one that watches global memory.
  [[nodiscard]] const Crowd& source_for(const Crowd* released) const {
    const Crowd* source = first(
        [&](const Crowd& crowd) { return crowd.kernel == released->kernel && crowd.needs == Needs::kGlobalMemory; });
    return released->needs == Needs::kGlobalMemory || source == nullptr ? *released : *source;
  }

  [[nodiscard]] Finding begin(Cause cause, const Crowd& root, std::string_view why = {},
                              std::string_view help = {}) const {
    Finding finding{.cause = cause,
                    .message = fmt::format("{} never finishes on {}: {}", root.kernel, context_.gpu().name, why)};
    add_labels(finding, crowds_, root);
    if (!help.empty()) finding.help.emplace_back(help);
    return finding;
  }

  [[nodiscard]] Finding with_host(Finding finding) const {
    finding.facts.insert(finding.facts.end(), host_facts_.begin(), host_facts_.end());
    return finding;
  }

  std::optional<Finding> endless_loop() {
    const Crowd* root = first(Needs::kNothing);
    if (root == nullptr) return std::nullopt;
    Finding finding = begin(Cause::kEndlessLoop, *root, "it is in a loop that nothing can end");
    explain_compiled_loop(finding, *root->waits[0]);
    return finding;
  }

  std::optional<Finding> lockstep() {
    const Crowd* root = first(Needs::kOwnWarp) == nullptr ? nullptr : experiments_.part_lanes();
    if (root == nullptr) return std::nullopt;
    Finding finding = begin(Cause::kLockstep, *root,
                            "some lanes wait for others of their own warp, which cannot run until they stop waiting",
                            "let one lane of each warp do the waiting, or do the work inside the loop's body, in the "
                            "turn in which the lane succeeds.");
    finding.facts.push_back({"warps",
                             "before Volta a warp has one program counter, and runs one side of a branch to its end "
                             "first. From compute capability 7.0 on, this wait ends."});
    return finding;
  }

  std::optional<Finding> within_a_block() {
    const auto stuck_on = [&](Needs needs) {
      return first([&](const Crowd& crowd) { return crowd.beyond_help && crowd.needs == needs; });
    };
    if (const Crowd* root = stuck_on(Needs::kSharedMemory)) return no_signal(*root);
    if (const Crowd* root = stuck_on(Needs::kMbarrier)) {
      // A pipeline's other waits are for threads; this one is for a copy that nobody will make.
      if (const Crowd* starved = first([](const Crowd& crowd) { return crowd.awaits_bytes; })) root = starved;
      return begin(Cause::kBarrier, *root, "it waits for a phase of an mbarrier that cannot complete",
                   "make the count in mbarrier.init equal the arrivals in each phase, the bytes in expect_tx equal "
                   "those copied, and flip the parity once for each phase.");
    }
    // A plain __syncthreads() is most often just where the others wait for the threads at a narrower barrier.
    const Crowd* root = stuck_on(Needs::kBarrier);
    if (root == nullptr) root = stuck_on(Needs::kWholeBlock);
    if (root == nullptr) return std::nullopt;
    return begin(Cause::kBarrier, *root, "it waits at a barrier for threads that never come",
                 "every thread that the barrier's count or mask names must reach it. Narrow the count or the mask, or "
                 "move the barrier out of the branch.");
  }

  std::optional<Finding> residency() {
    for (const Shortage& shortage : shortages_) {
      const Experiments::Admission admission = experiments_.admit_blocks(shortage.grid_serial());
      const Crowd* root = admission.released;
      if (root == nullptr && !admission.all_tried) {
        const auto touched = std::ranges::find_if(samples_, &Sample::has_changed);
        if (touched != samples_.end()) root = touched->crowd;
        untried_blocks_ = true;
      }
      if (root == nullptr) continue;
      Finding finding = begin(Cause::kResidency, source_for(root));
      shortage.explain(finding, admission);
      awaited_ = shortage.operation_serial();
      return finding;
    }
    return std::nullopt;
  }

  std::optional<Finding> stream_order() {
    const Experiments::Reordering held = experiments_.run_queued_work();
    if (held.released == nullptr) return std::nullopt;
    Finding finding = begin(Cause::kStreamOrder, source_for(held.released));
    explain_held_work(finding, held);
    awaited_ = held.operation.serial;
    return finding;
  }

  std::optional<Finding> blocked_host() {
    const Crowd* root = first([](const Crowd& crowd) { return crowd.host_visible; });
    if (root == nullptr) return std::nullopt;
    return begin(Cause::kStreamOrder, *root,
                 "it waits for memory that the host could write, while the host waits for it",
                 "if the host is to write it, do so before the call that blocks, or from another thread.");
  }

  std::optional<Finding> grid_barrier() {
    const Crowd* root = first(Needs::kGridBarrier);
    if (root == nullptr || first(Needs::kGlobalMemory) != nullptr) return std::nullopt;
    return begin(Cause::kBarrier, *root, "it waits in grid.sync() for blocks that never come",
                 "every block must call grid.sync() equally often: none may return early or skip a turn of the loop.");
  }

  [[nodiscard]] Finding no_signal(const Crowd& root) const {
    Finding finding = begin(Cause::kNoSignal, root, "it waits for a value that no thread will write",
                            "every thread that could write it has ended or waits too. Look for a signal that is "
                            "skipped, sent to the wrong place, "
                            "overwritten or left from an earlier launch, and for locks taken in different orders.");
    if (untried_blocks_)
      finding.facts.push_back({"queued", "more blocks than could be tried; those that were did not release it."});
    return finding;
  }

  device::Context& context_;
  std::span<const Crowd> crowds_;
  std::vector<Shortage> shortages_;
  std::vector<report::Fact> host_facts_;
  std::vector<Sample> samples_;
  Experiments experiments_;
  bool untried_blocks_ = false;
  std::optional<uint64_t> awaited_;
};

}  // namespace

Verdict diagnose(device::Context& context, const engine::Engine::Pause& pause, std::span<const Crowd> crowds) {
  return Diagnosis(context, pause, crowds).run();
}

}  // namespace gridlock::hang
