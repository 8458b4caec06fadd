#include "profile/advice.h"

#include <fmt/core.h>

#include <utility>

#include "engine/fault.h"
#include "support/wording.h"

namespace gridlock::profile {
namespace {

using engine::line_text;
using report::Counts;
using enum report::Count;
using Line = report::Profile::Line;

constexpr double kBusy = 0.6;  // a unit that is busier than this bounds the kernel
constexpr double kLeastUse = 0.005;
constexpr double kWorthwhile = 0.1;

struct UnitText {
  std::string_view name;
  std::string_view bound;
  std::string_view remedy;
};

constexpr std::array<UnitText, kUnits> kUnitTexts = {{
    {"instruction issue", "compute",
     "only fewer instructions will help: give each thread more elements, so that they share index arithmetic"},
    {"floats", "compute", "only fewer operations will help, or tensor cores for products of matrices"},
    {"integers and logic", "compute", "use 32-bit indices, and make divisors constants or powers of two"},
    {"doubles", "compute", "use float where it is precise enough, and look for literals such as 0.5 that lack their f"},
    {"special functions", "compute", "hoist divisions, roots and conversions out of loops, or try -use_fast_math"},
    {"tensor cores", "compute", "only a narrower type, or on Hopper wgmma, multiplies faster"},
    {"barriers", "latency", "do more between barriers, or exchange values within a warp by shuffles"},
    {"L1 and shared memory", "memory",
     "keep values in registers: let each thread make several results from what it loads"},
    {"constant cache", "memory",
     "it serves one address at a time, so move tables that lanes index differently to shared memory"},
    {"link from SM to L2", "memory",
     "reach fewer lines with each request, or keep what is read again in shared memory"},
    {"L2", "memory", "keep what is read again in shared memory, with larger tiles, or use narrower types"},
    {"DRAM", "memory", "only fewer bytes will help: fuse this kernel with its neighbours, or use narrower types"},
    {"atomics in L2", "memory", "updates of one place take turns, so combine them in each warp or block first"},
    {"block dispatch", "launch",
     "the blocks are too short: use fewer, each with more threads or more elements for a thread"},
}};

size_t busiest(const UnitCycles& shares) { return std::ranges::max_element(shares.values) - shares.values.begin(); }

class Adviser {
 public:
  Adviser(const report::Profile& profile, const Hardware& hardware, const Layout& layout)
      : profile_(profile), counts_(profile.counts), hardware_(hardware), layout_(layout) {}

  std::vector<std::string> advise(const std::optional<Straggler>& straggler) && {
    if (hardware_.launch_us / profile_.estimated_us >= kBusy)
      return {"starting the kernel takes longer than running it: fuse it with its neighbours, or give it more to do"};
    if (straggler) on_straggler(*straggler);
    on_sectors();
    on_banks();
    on_grid();
    on_occupancy();
    on_lanes();
    on_local_memory();
    on_bound();
    return std::move(advice_);
  }

 private:
  template <class... Values>
  void say(fmt::format_string<Values...> format, Values&&... values) {
    advice_.push_back(fmt::format(format, std::forward<Values>(values)...));
  }
  [[nodiscard]] const Line& line_with_most(auto measure) const {
    return *std::ranges::max_element(profile_.lines, {}, [&](const Line& line) { return measure(line); });
  }

  void on_straggler(const Straggler& straggler) {
    if (straggler.cycles / hardware_.cycles_per_us < kBusy / 2 * profile_.estimated_us) return;
    say("block {} runs {:.0f} times the mean block's instructions in loops, and the GPU idles until it ends: share the "
        "work evenly among the blocks",
        straggler.block, straggler.times_the_mean);
  }

  void on_sectors() {
    if (counts_[kExcessSectors] <= 0.3 * counts_.global_sectors()) return;
    const Line& line = line_with_most([](const Line& one) { return one.counts[kExcessSectors]; });
    const Counts& own = line.counts;
    say("{} takes {:.1f} sectors for each request, where {:.1f} would hold its data: let neighbouring lanes reach "
        "neighbouring addresses{}, or pass the data through shared memory",
        line_text(line.where), own.sectors_per_request(),
        (own.global_sectors() - own[kExcessSectors]) / own.global_requests(),
        hardware_.generation < 12 ? ", in order and from an aligned start" : "");
  }

  void on_banks() {
    const auto conflicts = [](const Counts& counts) { return counts.bank_conflicts() - counts[kAtomicConflicts]; };
    if (conflicts(counts_) <= 0.2 * counts_.shared_wavefronts()) return;
    const Line& line = line_with_most([&](const Line& one) { return conflicts(one.counts); });
    say("{} has {:.1f} bank conflicts for each request to shared memory: pad each row by one element, or swizzle its "
        "index, so that the lanes fall into different banks",
        line_text(line.where), conflicts(line.counts) / line.counts.shared_requests());
  }

  void on_grid() {
    if (layout_.blocks < 0.75 * hardware_.sms) {
      return say("the grid has {} for {} SMs, so the others idle: split the work into more blocks",
                 counted(layout_.blocks, "block"), hardware_.sms);
    }
    const uint64_t even = layout_.of_busiest_sm * layout_.sms;
    if (layout_.blocks > layout_.sms && layout_.blocks < 0.75 * even) {
      say("some SMs get {} and the others {}, and then idle: use a multiple of {} blocks, or many smaller ones",
          counted(layout_.of_busiest_sm, "block"), layout_.of_busiest_sm - 1, layout_.sms);
    }
  }

  void on_occupancy() {
    for (const report::Profile::Occupancy& other : profile_.occupancies) {
      const double gain = 1 - other.estimated_us / profile_.estimated_us;
      if (other.needs.empty() || gain < kWorthwhile) continue;
      return say("{} blocks on an SM would take {:.0f}% less time: use {}", other.blocks_per_sm, 100 * gain,
                 other.needs);
    }
  }

  void on_lanes() {
    if (profile_.lines.empty() || counts_.active_lanes() > 0.7 * kWarpSize || profile_.bound == "memory") return;
    const Line& line = line_with_most(
        [](const Line& one) { return one.counts[kWarpInstructions] * kWarpSize - one.counts[kThreadInstructions]; });
    say("{} runs with {:.1f} of 32 lanes: give the threads of a warp the same path, and blocks a multiple of 32 "
        "threads",
        line_text(line.where), line.counts.active_lanes());
  }

  void on_local_memory() {
    if (counts_[kLocalRequests] <= kWorthwhile / 2 * counts_[kWarpInstructions]) return;
    const Line& line = line_with_most([](const Line& one) { return one.counts[kLocalRequests]; });
    say("{} uses local memory: an array stays in registers only if all its indices are constants",
        line_text(line.where));
  }

  void on_bound() {
    if (profile_.uses.empty() || profile_.lines.empty()) return;
    const report::Profile::Use& most = profile_.uses[0];
    if (most.share >= kBusy) {
      if (!advice_.empty()) return;
      return say("{}, busy {:.0f}% of the time, sets the pace: {}", most.unit, 100 * most.share,
                 std::ranges::find(kUnitTexts, most.unit, &UnitText::name)->remedy);
    }
    const Line& line = line_with_most([](const Line& one) { return one.time_share; });
    say("warps spend {:.0f}% of their time at {}: {}", 100 * line.time_share, line_text(line.where),
        line.counts[kBarriers] > 0
            ? "do more between barriers, share the work evenly, or use smaller blocks so that others run meanwhile"
            : "give each thread independent work, such as several loads before the first is used, or run more warps");
  }

  const report::Profile& profile_;
  const Counts& counts_;
  const Hardware& hardware_;
  const Layout& layout_;
  std::vector<std::string> advice_;
};

}  // namespace

std::vector<report::Profile::Use> uses_of(const UnitCycles& shares) {
  std::vector<report::Profile::Use> uses;
  for (UnitCycles left = shares; left.values[busiest(left)] >= kLeastUse;) {
    const size_t unit = busiest(left);
    uses.push_back({std::string(kUnitTexts[unit].name), std::exchange(left.values[unit], 0)});
  }
  return uses;
}

std::string bound_of(const UnitCycles& shares, double launch_share) {
  if (launch_share >= kBusy) return "launch";
  const size_t unit = busiest(shares);
  return std::string(shares.values[unit] >= kBusy ? kUnitTexts[unit].bound : "latency");
}

std::vector<std::string> advise(const report::Profile& profile, const Hardware& hardware, const Layout& layout,
                                const std::optional<Straggler>& straggler) {
  return Adviser(profile, hardware, layout).advise(straggler);
}

}  // namespace gridlock::profile
