#include "hang/wait.h"

namespace gridlock::hang {

std::vector<Wait> current_waits(const engine::Block& block) {
  std::vector<Wait> waits;
  const abi::KernelInfo& info = block.grid().info();
  for (uint32_t warp = 0; !block.finished() && warp < block.warps().size(); ++warp) {
    for (const engine::Part& part : block.warps()[warp].parts) {
      const abi::Stop& stop = part.stop(info);
      const auto kind = stop.kind == abi::Stop::Kind::kYield ? Wait::Kind::kLoop : Wait::Kind::kBlocked;
      const LaneMask active = part.header().active;
      if (active != 0) waits.push_back({&block, warp, active, kind, stop.loop, part.header().stop, stop.position});
      for (size_t index = 0; index < stop.pending.size(); ++index) {
        const LaneMask lanes = part.pending(info)[index];
        if (lanes != 0)
          waits.push_back({&block, warp, lanes, Wait::Kind::kHeld, stop.loop, part.header().stop, stop.pending[index]});
      }
    }
  }
  return waits;
}

}  // namespace gridlock::hang
