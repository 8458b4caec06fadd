#include "engine/processor.h"

#include "engine/fault.h"
#include "engine/service_call.h"
#include "interpreter/interpreter.h"

namespace gridlock::engine {

using abi::Special;

Processor::Processor(Machine& machine)
    : machine_(machine), memory_unit_(machine), interpreter_(std::make_unique<interpreter::Interpreter>()) {
  hook = serve;
  observe = tell_observers;
  sample = tell_counter;
  set_special(Special::kSmCount, machine.gpu.sms);
  set_special(Special::kWarpsPerSm, machine.gpu.arch.warps_per_sm);
}

Processor::~Processor() = default;

void Processor::prepare(Grid& grid, uint64_t now) {
  now_ = now;
  if (std::exchange(grid_serial_, grid.serial) == grid.serial) return;
  const Launch& launch = grid.launch;
  tiers_ = &grid.program().tiers();
  choose_code();
  parameters = launch.parameters.data();
  symbols = grid.program().symbols();
  set_special(Special::kGridSizeX, launch.grid);
  set_special(Special::kClusterSizeX, grid.cluster_size());
  set_special(Special::kExplicitCluster, launch.cluster ? 1 : 0);
  set_special(Special::kGridId, grid.serial + 1);
  set_special(Special::kDynamicSharedBytes, launch.needs.dynamic_shared);
  set_special(Special::kGridWorkspaceHigh, launch.workspace >> 32);
  set_special(Special::kGridWorkspaceLow, launch.workspace);
}

void Processor::choose_code() {
  const abi::KernelImage* code = mode_.traced ? nullptr : tiers_->machine_code();
  entry_ = code == nullptr ? nullptr : code->entry;
  bounds = memory_unit_.reset(code == nullptr ? tiers_->bytecode().info.sites : code->info.sites);
}

abi::Outcome Processor::interpret(std::byte* frames, uint32_t first, uint32_t end, bool fresh) {
  const abi::Outcome outcome = interpreter_->run(tiers_->bytecode(), *this, frames, first, end, fresh);
  const uint64_t work = interpreter_->take_work();
  if (mode_.traced || mode_.single_step) return outcome;
  tiers_->count_interpreted(work);
  if (tiers_->machine_code() != nullptr) choose_code();
  return outcome;
}

void Processor::serve(abi::Context* context, uint32_t number, uint32_t warp, LaneMask lanes) {
  auto& self = *static_cast<Processor*>(context);
  Block& block = *self.block_;
  const abi::Site& site = block.grid().info().sites[number];
  if (site.kind == abi::Site::Kind::kService) return call_service(self, block, warp, number, lanes);
  if (site.kind == abi::Site::Kind::kMeet) {
    throw missing_from_own_mask({block, warp, first_lane(lanes), site.position}, self.values[0][first_lane(lanes)]);
  }
  self.memory_unit_.access(block, warp, number, lanes, self.values, self.observer());
}

void Processor::tell_observers(abi::Context* context, uint32_t number, uint32_t warp, LaneMask lanes) {
  const auto& self = *static_cast<Processor*>(context);
  const Block& block = *self.block_;
  const abi::Site& site = block.grid().info().sites[number];
  if (site.kind == abi::Site::Kind::kFence) return self.machine_.tell(&Observer::fenced, block, warp, number, lanes);
  if (site.kind == abi::Site::Kind::kMeet)
    return self.machine_.tell(&Observer::met, block, warp, lanes, self.values[0]);
  // A short cut leads into one space only.
  const abi::Space space = space_of(site.access.space, self.values[0][first_lane(lanes)]);
  self.machine_.tell(&Observer::touching, block, warp, accesses_of(site, number, space, lanes, self.values));
}

void Processor::tell_counter(abi::Context* context, uint32_t site, uint32_t warp, LaneMask lanes) {
  const auto& self = *static_cast<Processor*>(context);
  self.machine_.counter->sample(*self.block_, warp, site, lanes, self.values[0]);
}

}  // namespace gridlock::engine
