#pragma once

#include <cstring>
#include <memory>

#include "engine/cluster.h"
#include "engine/memory_unit.h"

namespace gridlock::interpreter {
class Interpreter;
}

namespace gridlock::engine {

class Steering;

// What one CPU thread needs to run compiled code.
class Processor : public abi::Context {
 public:
  // How the code runs, until this is changed.
  struct Mode {
    Observer* observer = nullptr;
    bool traced = false;       // the engine makes every access, as it does for bytecode
    bool single_step = false;  // every loop yields in every turn, whatever the time
  };

  explicit Processor(Machine& machine);
  ~Processor();

  void set_mode(Mode mode) {
    mode_ = mode;
    grid_serial_ = kNever;
  }
  // Before running any of the grid's blocks.
  void prepare(Grid& grid, uint64_t now);
  void enter(Block& block, LaneMask lanes_in_other_parts, int64_t instructions) {
    block_ = &block;
    other_parts = lanes_in_other_parts;
    budget = instructions;
    if (shared != block.shared()) memory_unit_.leave_block();
    shared = block.shared();
    local = block.local();
    if (machine_.counter != nullptr) tallies = machine_.counter->tallies(block);
    set_special(abi::Special::kBlockX, block.place());
    set_special(abi::Special::kSm, block.sm());
  }
  // The block that was entered last has become another.
  void enter_next(const Dim3& place, gpu::SmId sm, int64_t instructions) {
    budget = instructions;
    set_special(abi::Special::kBlockX, place.x);
    if (place.x == 0) set_special(abi::Special::kBlockX, place);
    set_special(abi::Special::kSm, sm);
  }
  abi::Outcome run(std::byte* frames, uint32_t first, uint32_t end, bool fresh) {
    if (entry_ == nullptr) [[unlikely]]
      return interpret(frames, first, end, fresh);
    return std::bit_cast<abi::Outcome>(entry_(this, frames, first, end, fresh ? 1 : 0));
  }

  [[nodiscard]] Machine& machine() const { return machine_; }
  [[nodiscard]] MemoryUnit& memory_unit() { return memory_unit_; }
  [[nodiscard]] Observer* observer() const { return mode_.observer; }
  [[nodiscard]] uint64_t now() const { return now_; }
  [[nodiscard]] bool keeps_time() const { return !mode_.single_step; }
  [[nodiscard]] bool in_lockstep() const { return machine_.lockstep; }
  // The instructions that a warp runs before it lets the next one.
  [[nodiscard]] int64_t quantum() const { return mode_.single_step ? 0 : 1 << 14; }

  // The memory of the last cluster that ended here, still hot, for the next.
  std::unique_ptr<Cluster> spare;
  // Set, with `armed_points`, while a seeded schedule runs.
  Steering* steering = nullptr;

 private:
  void choose_code();
  abi::Outcome interpret(std::byte* frames, uint32_t first, uint32_t end, bool fresh);
  static void serve(abi::Context* context, uint32_t site, uint32_t warp, LaneMask lanes);
  static void tell_observers(abi::Context* context, uint32_t site, uint32_t warp, LaneMask lanes);
  static void tell_counter(abi::Context* context, uint32_t site, uint32_t warp, LaneMask lanes);
  void set_special(abi::Special which, uint32_t value) { special[static_cast<size_t>(which)] = value; }
  void set_special(abi::Special first, Dim3 value) {
    std::memcpy(&special[static_cast<size_t>(first)], &value, sizeof value);
  }

  Machine& machine_;
  MemoryUnit memory_unit_;
  Mode mode_;
  uint64_t grid_serial_ = kNever;
  Tiers* tiers_ = nullptr;
  abi::Entry entry_ = nullptr;  // null while it interprets
  std::unique_ptr<interpreter::Interpreter> interpreter_;
  Block* block_ = nullptr;
  uint64_t now_ = 0;
};

}  // namespace gridlock::engine
