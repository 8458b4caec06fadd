#pragma once

#include <unordered_map>
#include <vector>

#include "abi/kernel_image.h"
#include "analysis/definitions.h"
#include "analysis/divergence.h"

namespace gridlock::analysis {

// Where a warp can stop, and what it then keeps.
//
// A value that is live across a stop lives in the frame: it is stored once where it is made, and loaded where it is
// used. Code so grows with values plus stops, not with their product. Only a loop's own phis are saved at its yield.
class Frame {
 public:
  Frame(const ir::Kernel& kernel, const Definitions& definitions, const Loops& loops, const Divergence& divergence,
        const PreemptionPoints& points);

  [[nodiscard]] const std::vector<abi::Stop>& stops() const { return stops_; }
  // 0 if a warp never stops there.
  [[nodiscard]] uint32_t stop_at(const ir::Instruction& instruction) const {
    const auto found = instruction_stops_.find(&instruction);
    return found == instruction_stops_.end() ? 0 : found->second;
  }
  // Of one of the preemption points.
  [[nodiscard]] uint32_t stop_before(const ir::Instruction& instruction) const { return point_stops_.at(&instruction); }
  [[nodiscard]] uint32_t yield_of(LoopId loop) const { return yields_[loop]; }

  [[nodiscard]] bool holds(ir::ValueId value) const { return held_[value]; }
  // It holds the value, or keeps a loop's phi during a yield.
  [[nodiscard]] bool has_slot(ir::ValueId value) const {
    return held_[value] || (definitions_[value].op == ir::Op::kPhi && loops_.is_header(definitions_.block(value)));
  }
  // The value outlives its block, but no stop.
  [[nodiscard]] bool is_variable(ir::ValueId value) const { return outlives_block_[value] && !held_[value]; }
  // How a value lies in memory, at offset 0.
  [[nodiscard]] abi::Slot slot_form(ir::ValueId value) const;
  [[nodiscard]] const abi::Slot& slot(ir::ValueId value) const { return slots_[value]; }
  [[nodiscard]] uint32_t meeting_offset() const { return meeting_offset_; }
  [[nodiscard]] uint32_t bytes() const { return bytes_; }

  // Such a value is worked out again at each use, from its operands.
  [[nodiscard]] bool is_recomputed(ir::ValueId value) const {
    return is_constant(value) || definitions_.is_leaf(value) ||
           divergence_.shape(value).kind == Shape::Kind::kAffineUnlessWrapped;
  }
  // Each lane's value is known.
  [[nodiscard]] bool is_constant(ir::ValueId value) const {
    const Shape& shape = divergence_.shape(value);
    return shape.is_affine() && shape.known_bits == ir::bits(kernel_.types[value]);
  }
  // Calls `visit` for the stored values that a use of `value` reads.
  void for_each_source(ir::ValueId value, const auto& visit) const {
    if (!is_recomputed(value)) return visit(value);
    if (is_constant(value)) return;
    for (const ir::ValueId operand : definitions_[value].operands) for_each_source(operand, visit);
  }

 private:
  class Liveness;

  void find_points(const PreemptionPoints& points, Liveness& liveness);
  void find_stops(Liveness& liveness);
  uint32_t add_stop(abi::Stop stop, ir::BlockId block, std::vector<ir::ValueId> live, const Liveness& liveness);
  void assign_slots();
  void find_variables();

  const ir::Kernel& kernel_;
  const Definitions& definitions_;
  const Loops& loops_;
  const Divergence& divergence_;
  std::vector<abi::Stop> stops_;
  std::vector<std::vector<ir::ValueId>> live_at_stops_;
  std::unordered_map<const ir::Instruction*, uint32_t> instruction_stops_;
  std::unordered_map<const ir::Instruction*, uint32_t> point_stops_;
  std::vector<uint32_t> yields_;
  std::vector<bool> held_;
  std::vector<bool> outlives_block_;
  std::vector<abi::Slot> slots_;
  uint32_t meeting_offset_ = 0;
  uint32_t bytes_ = 0;
};

}  // namespace gridlock::analysis
