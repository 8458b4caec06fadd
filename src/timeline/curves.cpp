#include "timeline/curves.h"

#include "gpu/footprint.h"
#include "support/lanes.h"

namespace gridlock::timeline {
namespace {

// Finds each step by bisection: more of a resource never lets more blocks in.
Curve falling_steps(uint32_t least, uint32_t most, auto blocks_at) {
  Curve curve;
  for (uint32_t from = least; from <= most;) {
    const uint32_t blocks = blocks_at(from);
    curve.emplace_back(from, blocks);
    for (uint32_t beyond = most + 1; ++from < beyond;) {
      const uint32_t middle = from + (beyond - from) / 2;
      if (blocks_at(middle) == blocks) {
        from = middle;
      } else {
        beyond = middle;
        --from;
      }
    }
  }
  curve.emplace_back(most, curve.back().second);
  return curve;
}

}  // namespace

Curves occupancy_curves(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs) {
  const auto varying = [&](uint32_t gpu::BlockNeeds::* figure, gpu::BlockNeeds others) {
    return [&gpu, figure, others](uint32_t value) mutable {
      others.*figure = value;
      return gpu::occupancy(gpu, others).resident_blocks_per_sm;
    };
  };
  gpu::BlockNeeds all_dynamic = needs;
  all_dynamic.static_shared = 0;
  Curves curves{.registers = falling_steps(1, gpu.arch.regs_per_thread, varying(&gpu::BlockNeeds::registers, needs)),
                .shared = falling_steps(0, gpu::usable_shared(gpu.arch, needs, gpu.arch.smem_per_block_optin),
                                        varying(&gpu::BlockNeeds::dynamic_shared, all_dynamic))};
  auto blocks_at = varying(&gpu::BlockNeeds::threads, needs);
  for (uint32_t threads = kWarpSize; threads <= gpu.arch.threads_per_block; threads += kWarpSize)
    curves.threads.emplace_back(threads, blocks_at(threads));
  return curves;
}

}  // namespace gridlock::timeline
