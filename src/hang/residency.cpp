#include "hang/residency.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/advice.h"
#include "support/wording.h"

namespace gridlock::hang {

using Kind = gpu::Obstacle::Kind;

Shortage::Shortage(engine::Dispatcher& dispatcher, const engine::Grid& grid)
    : gpu_(grid.scheduler->gpu()),
      serial_(grid.serial),
      issued_(grid.launch.issued),
      kernel_(grid.name()),
      needs_(grid.launch.needs),
      registers_estimated_(grid.program().origin().registers_estimated),
      blocks_(grid.blocks()),
      placed_(grid.scheduler->placed(grid.id)),
      finished_(grid.finished),
      next_if_reordered_(grid.order.empty() ? std::nullopt
                                            : std::optional(grid.launch.grid.index_of(grid.place_of(placed_)))),
      obstacle_(grid.scheduler->obstacle(grid.id)) {
  std::vector<std::string> others;
  for (const engine::Grid& other : dispatcher.grids()) {
    if (&other == &grid || other.scheduler != grid.scheduler) continue;
    if (other.id == obstacle_.behind) ahead_ = other.name();
    const auto holder = std::ranges::find(obstacle_.holders, other.id, &gpu::Obstacle::Holder::grid);
    if (holder != obstacle_.holders.end())
      others.push_back(fmt::format("{} of {}", counted(holder->blocks, "block"), other.name()));
  }
  constexpr size_t kMostNamed = 3;
  if (others.size() > kMostNamed) {
    others[kMostNamed] = counted(others.size() - kMostNamed, "more kernel");
    others.resize(kMostNamed + 1);
  }
  others_ = fmt::to_string(fmt::join(others, ", "));
}

std::string Shortage::resident_text() const {
  const uint64_t resident = placed_ - finished_;
  std::vector<std::string> limits;
  const gpu::Occupancy occupancy = gpu::occupancy(gpu_, needs_);
  for (const gpu::Resource resource : others_.empty() ? occupancy.limiters() : obstacle_.resources) {
    limits.push_back(capacity_text(gpu_, resource));
  }
  switch (obstacle_.kind) {
    case Kind::kBehind:
      return fmt::format("{}: it is in line behind {}, which has blocks left that do not fit", resident, ahead_);
    case Kind::kSharedSize:
      return fmt::format(
          "{}: an earlier kernel set the SMs up with {} of shared memory, this one needs {} to {}, and an SM changes "
          "only when empty",
          resident, size_text(obstacle_.sm_shared_size), size_text(obstacle_.least_shared_size),
          size_text(obstacle_.most_shared_size));
    case Kind::kKernelLimit:
      return fmt::format("{}: the GPU runs at most {} at once", resident,
                         counted(gpu_.arch.concurrent_kernels, "kernel"));
    case Kind::kClusterGroups:
      return fmt::format("{}: SMs have room, but a cluster must fit in one group of them", resident);
    case Kind::kCooperative:
      return fmt::format("{}: there is room for {}, and a cooperative grid starts whole", resident, obstacle_.room);
    default:
      const bool even = resident == uint64_t{gpu_.sms} * occupancy.resident_blocks_per_sm;
      const std::string product =
          fmt::format(" = {} x {}", counted(gpu_.sms, "SM"), counted(occupancy.resident_blocks_per_sm, "block"));
      return fmt::format("{}{} (limited by {})", resident, even ? product : "", fmt::join(limits, "; "));
  }
}

void Shortage::explain(report::Finding& finding, const Experiments::Admission& admission) const {
  const bool own = finding.kernel == kernel_;
  finding.message += own ? "its resident blocks wait for blocks that cannot start"
                         : fmt::format("it waits for blocks of {} that cannot start", kernel_);
  std::string launched =
      fmt::format("{}{} of {}, {}", own ? "" : kernel_ + ": ", counted(blocks_, "block"),
                  counted(needs_.threads, "thread"), counted(needs_.registers, "register") + " a thread");
  if (needs_.shared() > 0) launched += fmt::format(", {} of shared memory each", size_text(needs_.shared()));
  finding.facts.push_back({"launched", launched});
  finding.facts.push_back({"resident", resident_text()});
  if (!others_.empty()) finding.facts.push_back({"beside", others_});
  const uint64_t queued = blocks_ - placed_;
  const std::string which = next_if_reordered_
                                ? fmt::format("out of index order; block {} is next", *next_if_reordered_)
                            : queued == 1 ? fmt::format("block {}", placed_)
                                          : fmt::format("blocks {}-{}", placed_, blocks_ - 1);
  finding.facts.push_back({"queued", fmt::format("{} ({}). A block keeps its SM until it ends, so {}.", queued, which,
                                                 queued == 1 ? "it never starts" : "these never start")});

  const uint64_t least = admission.too_few + 1;
  const std::string needed = !admission.enough ? fmt::format("more than {}", admission.too_few)
                             : *admission.enough == least
                                 ? std::to_string(least)
                                 : fmt::format("more than {}, and at most {},", admission.too_few, *admission.enough);
  finding.facts.push_back({"needed", needed + " resident at once"});
  for (const std::string& caveat : obstacle_.caveats) finding.facts.push_back({"rests on", caveat});
  if (registers_estimated_ && std::ranges::count(obstacle_.resources, gpu::Resource::kRegisters) > 0) {
    finding.facts.push_back({"rests on", "an estimate of the kernel's registers: no compiler at hand knows this GPU."});
  }
  add_help(finding, admission.enough.value_or(blocks_));
}

void Shortage::add_help(report::Finding& finding, uint64_t needed) const {
  if (obstacle_.kind == Kind::kSharedSize) {
    finding.help.emplace_back(
        "give both kernels the same cudaFuncAttributePreferredSharedMemoryCarveout, large enough for both.");
  }
  if (!others_.empty()) {
    finding.help.emplace_back(
        "CUDA does not promise that two kernels run at once. Make them one kernel, or leave whole SMs free for the "
        "later one.");
    return;
  }
  std::string help = fmt::format("launch at most {} here", counted(placed_ - finished_, "block"));
  const auto per_sm = static_cast<uint32_t>(std::min<uint64_t>(divide_up<uint64_t>(needed, gpu_.sms), gpu::kUnlimited));
  std::vector<std::string> targets;
  for (const gpu::Change& change : changes_to_fit(gpu_, needs_, per_sm)) targets.push_back(target_text(change));
  if (!targets.empty() && obstacle_.kind == Kind::kNoRoom)
    help += fmt::format(", or use {} so that {} fit on an SM", fmt::join(targets, " or "), per_sm);
  finding.help.push_back(help + ".");
  if (gpu_.arch.cooperative_launch)
    finding.help.emplace_back("cudaLaunchCooperativeKernel would refuse this launch instead of hanging.");
}

std::vector<Shortage> find_shortages(engine::Dispatcher& dispatcher) {
  std::vector<Shortage> shortages;
  for (const engine::Grid& grid : dispatcher.grids()) {
    if (grid.scheduler->placed(grid.id) < grid.blocks()) shortages.emplace_back(dispatcher, grid);
  }
  return shortages;
}

}  // namespace gridlock::hang
