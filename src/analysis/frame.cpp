#include "analysis/frame.h"

#include <algorithm>
#include <boost/container/flat_set.hpp>

#include "support/numbers.h"

namespace gridlock::analysis {

using namespace ir;

namespace {

using ValueSet = boost::container::flat_set<ValueId>;

constexpr uint32_t kCacheLine = 64;

std::vector<ValueId> members(const ValueSet& set) { return {set.begin(), set.end()}; }

}  // namespace

class Frame::Liveness {
 public:
  explicit Liveness(const Frame& frame) : frame_(frame), kernel_(frame.kernel_), live_in_(kernel_.blocks.size()) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (BlockId block = kernel_.blocks.size(); block-- > 0;) {
        ValueSet live = walk_back(block, [](const Instruction&, const ValueSet&) {});
        changed |= live != live_in_[block];
        live_in_[block] = std::move(live);
      }
    }
  }

  // Just after the block's phis.
  [[nodiscard]] const ValueSet& live_in(BlockId block) const { return live_in_[block]; }

  // Calls `visit` for each instruction, last first, with the older values that are live after it.
  ValueSet walk_back(BlockId id, auto visit) const {
    const Block& block = kernel_.blocks[id];
    ValueSet live;
    for (const BlockId next : block.successors) {
      ValueSet needed = live_in_[next];
      for (const Instruction& phi : phis(kernel_.blocks[next])) needed.erase(phi.results[0]);
      const size_t edge = edge_index(kernel_.blocks[next], id);
      for (const Instruction& phi : phis(kernel_.blocks[next])) use(needed, phi.operands[edge]);
      live.insert(boost::container::ordered_unique_range, needed.begin(), needed.end());
    }
    if (block.successors.size() == 2) use(live, block.condition);
    for (auto at = block.instructions.rbegin(); at != block.instructions.rend() && at->op != Op::kPhi; ++at) {
      for (const ValueId result : at->results) live.erase(result);
      visit(*at, live);
      for (const ValueId operand : at->operands) use(live, operand);
    }
    return live;
  }

 private:
  void use(ValueSet& live, ValueId value) const {
    frame_.for_each_source(value, [&](ValueId source) { live.insert(source); });
  }

  const Frame& frame_;
  const Kernel& kernel_;
  std::vector<ValueSet> live_in_;
};

Frame::Frame(const Kernel& kernel, const Definitions& definitions, const Loops& loops, const Divergence& divergence,
             const PreemptionPoints& points)
    : kernel_(kernel),
      definitions_(definitions),
      loops_(loops),
      divergence_(divergence),
      stops_(1),
      live_at_stops_(1),
      held_(kernel.types.size()),
      outlives_block_(kernel.types.size()),
      slots_(kernel.types.size()) {
  Liveness liveness(*this);
  if (points.enabled()) find_points(points, liveness);
  find_stops(liveness);
  assign_slots();
  find_variables();
}

void Frame::find_points(const PreemptionPoints& points, Liveness& liveness) {
  constexpr auto kPreempt = abi::Stop::Kind::kPreempt;
  add_stop({.kind = kPreempt, .position = kernel_.blocks[0].position}, 0, {}, liveness);
  for (BlockId block = 0; block < kernel_.blocks.size(); ++block) {
    liveness.walk_back(block, [&](const Instruction& instruction, const ValueSet& live_after) {
      if (!points.contains(instruction)) return;
      ValueSet live = live_after;
      for (const ValueId operand : instruction.operands)
        for_each_source(operand, [&](ValueId source) { live.insert(source); });
      const abi::Stop stop{.kind = kPreempt, .site = points.site_of(instruction), .position = instruction.position};
      point_stops_[&instruction] = add_stop(stop, block, members(live), liveness);
    });
  }
}

void Frame::find_stops(Liveness& liveness) {
  for (BlockId block = 0; block < kernel_.blocks.size(); ++block) {
    liveness.walk_back(block, [&](const Instruction& instruction, const ValueSet& live) {
      abi::Stop stop{.barrier = instruction.barrier, .position = instruction.position};
      if (instruction.op == Op::kBarrier) {
        stop.kind = abi::Stop::Kind::kBarrier;
        stop.whole_block = instruction.barrier.kind == abi::BarrierKind::kSync &&
                           definitions_.constant(instruction.operands[0]) &&
                           definitions_.constant(instruction.operands[1]) == 0;
      } else if (instruction.op == Op::kMeet && !divergence_.is_converged(block)) {
        stop.kind = abi::Stop::Kind::kMeet;
        stop.meeting = instruction.immediate;
        stop.rows = instruction.operands.size();
      } else {
        return;
      }
      instruction_stops_[&instruction] = add_stop(std::move(stop), block, members(live), liveness);
    });
  }
  for (const Loops::Loop& loop : loops_.all()) {
    ValueSet through = liveness.live_in(loop.header);
    const auto carried = phis(kernel_.blocks[loop.header]);
    for (const Instruction& phi : carried) through.erase(phi.results[0]);
    const abi::Stop stop{.kind = abi::Stop::Kind::kYield, .position = kernel_.blocks[loop.latches[0]].position};
    yields_.push_back(add_stop(stop, loop.latches[0], members(through), liveness));
    for (const Instruction& phi : carried) live_at_stops_.back().push_back(phi.results[0]);
  }
}

uint32_t Frame::add_stop(abi::Stop stop, BlockId block, std::vector<ValueId> live, const Liveness& liveness) {
  for (const ValueId value : live) held_[value] = true;
  for (const BlockId pending : divergence_.frontier(block)) {
    for (const ValueId value : liveness.live_in(pending)) held_[value] = true;
    const Block& target = kernel_.blocks[pending];
    const size_t first = phis(target).size();
    stop.pending.push_back(first < target.instructions.size() ? target.instructions[first].position : target.position);
  }
  stop.loop = loops_.innermost(block);
  stops_.push_back(std::move(stop));
  live_at_stops_.push_back(std::move(live));
  return stops_.size() - 1;
}

abi::Slot Frame::slot_form(ValueId value) const {
  const Shape& shape = divergence_.shape(value);
  const bool mask = kernel_.types[value] == Type::kPredicate && !shape.is_affine();
  return {.bytes = static_cast<uint8_t>(mask ? 0 : ir::bytes(kernel_.types[value])),
          .lanes = shape.is_affine() ? shape.group : uint8_t{1}};
}

void Frame::find_variables() {
  const auto use = [&](ValueId value, BlockId block) {
    for_each_source(value, [&](ValueId source) {
      if (definitions_.block(source) != block) outlives_block_[source] = true;
    });
  };
  for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
    const Block& block = kernel_.blocks[id];
    if (block.successors.size() == 2) use(block.condition, id);
    for (const Instruction& instruction : block.instructions) {
      const bool phi = instruction.op == Op::kPhi;
      if (phi) outlives_block_[instruction.results[0]] = true;
      for (size_t index = 0; index < instruction.operands.size(); ++index)
        use(instruction.operands[index], phi ? block.predecessors[index] : id);
    }
  }
}

void Frame::assign_slots() {
  std::vector<ValueId> values;
  for (ValueId value = 0; value < held_.size(); ++value) {
    if (!has_slot(value)) continue;
    slots_[value] = slot_form(value);
    values.push_back(value);
  }
  // Scalars first, so that they share a cache line with the header.
  std::ranges::sort(values, {}, [&](ValueId value) { return std::pair(slots_[value].size() >= kCacheLine, value); });

  size_t most_pending = 0;
  uint32_t most_rows = 0;
  for (const abi::Stop& stop : stops_) {
    most_pending = std::max(most_pending, stop.pending.size());
    most_rows = std::max(most_rows, stop.rows);
  }
  bytes_ = sizeof(abi::FrameHeader) + most_pending * sizeof(LaneMask);
  for (const ValueId value : values) {
    const uint32_t size = slots_[value].size();
    slots_[value].offset = round_up(bytes_, std::min(size, kCacheLine));
    bytes_ = slots_[value].offset + size;
  }
  meeting_offset_ = round_up(bytes_, kCacheLine);
  bytes_ = meeting_offset_ + most_rows * sizeof(PerLane<uint64_t>);
  for (size_t stop = 0; stop < stops_.size(); ++stop) {
    for (const ValueId value : live_at_stops_[stop]) stops_[stop].live.push_back(slots_[value]);
  }
}

}  // namespace gridlock::analysis
