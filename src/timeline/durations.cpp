#include "timeline/durations.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

#include "support/lanes.h"
#include "support/numbers.h"

namespace gridlock::timeline {
namespace {

constexpr double kCyclesOutsideLoops = 2000;  // starting a block, and a few trips to memory
constexpr double kCyclesBetweenInstructions = 4;
constexpr double kInstructionsPerCycle = 4;  // of one SM
constexpr Nanoseconds kShortestTransfer = 1500;
constexpr Nanoseconds kCallback = 5000;

}  // namespace

Nanoseconds duration_of(const Issued& work, const gpu::Gpu& gpu) {
  if (work.work == Work::kCallback) return kCallback;
  if (work.work != Work::kTransfer) return 0;
  return kShortestTransfer + std::llround(static_cast<double>(work.bytes) / std::max(gpu.bandwidth_gb_s, 1.0));
}

std::vector<double> cycle_lengths(const History& history, const gpu::Gpu& gpu,
                                  const std::vector<const report::Profile*>& profiles) {
  struct Sum {
    double nanoseconds = 0;
    double cycles = 0;
  };
  std::map<const report::Profile*, Sum> sums;
  for (const Operation& kernel : history.operations) {
    const report::Profile* profile = kernel.ended.empty() ? nullptr : profiles[kernel.issued.shape];
    if (profile == nullptr) continue;
    sums[profile].nanoseconds += profile->estimated_us * 1000;
    sums[profile].cycles += BlockDurations(gpu, history.shape_of(kernel), 1).cycles_alone(kernel.ended);
  }
  std::vector<double> lengths;
  for (const report::Profile* profile : profiles) {
    const Sum& sum = sums[profile];
    lengths.push_back(sum.cycles > 0 ? sum.nanoseconds / sum.cycles : 1000.0 / std::max(gpu.clock_mhz, 1U));
  }
  return lengths;
}

BlockDurations::BlockDurations(const gpu::Gpu& gpu, const Shape& shape, double nanoseconds_per_cycle)
    : resident_(std::max<uint64_t>(
          std::min(gpu::resident_blocks(gpu, shape.needs, shape.cluster_blocks), shape.grid.volume()), 1)),
      nanoseconds_per_cycle_(nanoseconds_per_cycle) {
  // A block is held up by the latency of each of its warps, or by the other blocks on its SM.
  const auto warps = static_cast<double>(divide_up<uint32_t>(shape.needs.threads, kWarpSize));
  const auto sharing = static_cast<double>(divide_up<uint64_t>(resident_, gpu.sms));
  cycles_per_instruction_ = std::max(kCyclesBetweenInstructions / warps, sharing / kInstructionsPerCycle);
}

Nanoseconds BlockDurations::of(const Ended& block) const {
  return std::max<Nanoseconds>(std::llround(cycles_of(block) * nanoseconds_per_cycle_), 1);
}

double BlockDurations::cycles_of(const Ended& block) const {
  return kCyclesOutsideLoops +
         std::max(static_cast<double>(block.ticks), static_cast<double>(block.work) * cycles_per_instruction_);
}

double BlockDurations::cycles_alone(const std::vector<Ended>& ended) const {
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at(std::greater<>{},
                                                                           std::vector<double>(resident_));
  double last = 0;
  for (const Ended& alike : ended) {
    for (uint32_t block = 0; block < alike.blocks; ++block) {
      const double end = free_at.top() + cycles_of(alike);
      free_at.pop();
      free_at.push(end);
      last = std::max(last, end);
    }
  }
  return last;
}

}  // namespace gridlock::timeline
