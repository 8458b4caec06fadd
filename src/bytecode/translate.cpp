#include "bytecode/translate.h"

#include "abi/meetings.h"
#include "bytecode/rows.h"

namespace gridlock::bytecode {
namespace {

using analysis::Fate;
using ir::BlockId;
using ir::Instruction;
using ir::Op;

std::array<RowId, 3> only(RowId row) { return {row, kNoRow, kNoRow}; }

abi::Slot header_field(uint32_t offset) { return {offset, sizeof(uint32_t), kWarpSize}; }

std::span<const ir::ValueId> all(const ir::Values& values) { return {values.data(), values.size()}; }

class Translation {
 public:
  Translation(const analysis::Plan& plan, const abi::Variant& variant)
      : plan_(plan), observed_(variant.observed), counted_(variant.counted), rows_(out_, plan) {
    out_.info = plan.describe(variant.observed);
    out_.threads = plan.kernel.block_size.volume();
    out_.stops.resize(out_.info.stops.size());
  }

  Kernel run() && {
    for (block_ = 0; block_ < plan_.kernel.blocks.size(); ++block_) {
      out_.block_starts.push_back(out_.steps.size());
      rows_.forget();
      if (block_ == 0 && plan_.points.enabled()) stop({.code = Code::kStopIfArmed, .index = abi::kStartPoint});
      for (const Instruction& instruction : plan_.kernel.blocks[block_].instructions) {
        if (plan_.points.contains(instruction))
          stop({.code = Code::kStopIfArmed, .index = plan_.frame.stop_before(instruction)});
        translate(instruction);
      }
      end_block();
    }
    rows_.share_rows();
    return std::move(out_);
  }

 private:
  void add(const Step& step) { out_.steps.push_back(step); }

  void stop(const Step& step) {
    add(step);
    const analysis::BlockSet& pending = plan_.divergence.frontier(block_);
    out_.stops[step.index] = {static_cast<uint32_t>(out_.steps.size()), {pending.begin(), pending.end()}};
    rows_.forget();
  }

  void translate(const Instruction& instruction) {
    switch (instruction.op) {
        // clang-format off
      case Op::kPhi: return;
      case Op::kLoad: case Op::kStore: case Op::kAtomic: case Op::kCall: return ask_engine(instruction);
      case Op::kMeet: return meet(instruction);
      case Op::kReadLane: return across_lanes(instruction, Code::kReadLane);
      case Op::kBallot: return across_lanes(instruction, Code::kBallot);
      case Op::kActiveMask: return across_lanes(instruction, Code::kActiveMask);
      case Op::kBarrier: return barrier(instruction);
      case Op::kFence: return fence(instruction);
      case Op::kMark: return tally(instruction);
      // clang-format on
      default:
        if (!plan_.frame.is_recomputed(instruction.results[0]))
          rows_.define(instruction.results[0], rows_.compute(instruction));
    }
  }

  void ask_engine(const Instruction& instruction) {
    rows_.hand_over(all(instruction.operands), Area::kContextRows);
    if (counted_ && is_access(instruction.op)) tally(instruction);
    add({.code = Code::kAsk, .immediate = plan_.sites.of(instruction)});
    rows_.take_back(all(instruction.results), Area::kContextRows);
  }

  void tally(const Instruction& instruction) { add({.code = Code::kTally, .immediate = plan_.sites.of(instruction)}); }

  void across_lanes(const Instruction& instruction, Code code) {
    Step step{.code = code};
    for (size_t index = 0; index < instruction.operands.size(); ++index)
      step.operands[index] = rows_.of(instruction.operands[index]);
    if (code == Code::kReadLane && plan_.divergence.shape(instruction.operands[0]).is_uniform())
      step.operands[2] = kNoRow;
    rows_.define(instruction.results[0], rows_.make(step));
  }

  void meet(const Instruction& meeting) {
    const uint32_t site = plan_.sites.of(meeting);
    const bool told = observed_ && abi::orders_memory(plan_.kernel.positions[meeting.position]);
    const RowId members = rows_.of(meeting.operands[0]);
    if (plan_.definitions.constant(meeting.operands[0]) != kAllLanes)
      add({.code = Code::kCheckMembers, .operands = only(members), .immediate = site});

    if (const uint32_t number = plan_.frame.stop_at(meeting); number != 0) {
      rows_.hand_over(all(meeting.operands), Area::kFrame, plan_.frame.meeting_offset());
      stop({.code = Code::kMeet, .operands = only(members), .index = number, .immediate = told ? site : ir::kNone});
      return rows_.take_back(all(meeting.results), Area::kFrame, plan_.frame.meeting_offset());
    }
    if (told) {
      rows_.hand_over(all(meeting.operands).first(1), Area::kContextRows);
      add({.code = Code::kTell, .immediate = site});
    }
    const RowId active = rows_.make({.code = Code::kActiveMask});
    rows_.define(meeting.results[0], rows_.make({.op = Op::kAnd, .operands = {members, active, active}}));
    for (size_t index = 1; index < meeting.results.size(); ++index)
      rows_.define(meeting.results[index], rows_.of(meeting.operands[index]));
  }

  void barrier(const Instruction& instruction) {
    const auto store = [&](Code code, uint32_t offset, size_t operand) {
      add({.code = code, .slot = header_field(offset), .operands = only(rows_.of(instruction.operands[operand]))});
    };
    constexpr uint32_t kVotes = offsetof(abi::FrameHeader, barrier_votes);
    if (!instruction.operands.empty()) {
      store(Code::kStoreLast, offsetof(abi::FrameHeader, barrier_id), 0);
      store(Code::kStoreLast, offsetof(abi::FrameHeader, barrier_threads), 1);
    }
    const bool counts = instruction.barrier.kind == abi::BarrierKind::kCount;
    if (counts) store(Code::kStoreVotes, kVotes, 2);
    stop({.code = Code::kStop, .index = plan_.frame.stop_at(instruction)});
    if (counts) rows_.define(instruction.results[0], rows_.make({.code = Code::kLoad, .slot = header_field(kVotes)}));
  }

  void fence(const Instruction& instruction) {
    if (observed_) add({.code = Code::kTell, .immediate = plan_.sites.of(instruction)});
    if (abi::needs_cpu_fence(instruction.access))
      add({.code = Code::kFence, .immediate = static_cast<uint64_t>(instruction.access.order)});
  }

  void end_block() {
    const ir::Block& block = plan_.kernel.blocks[block_];
    if (block.successors.empty()) return add({.code = Code::kSend, .index = ir::kNone});
    if (block.successors.size() == 1) return jump(block.successors[0]);
    add({.code = Code::kBranch, .operands = only(rows_.of(block.condition))});
    const size_t branch = out_.steps.size() - 1;
    jump(block.successors[0]);
    out_.steps[branch].index = out_.steps.size();
    jump(block.successors[1]);
  }

  void jump(BlockId target) {
    const Fate fate = plan_.divergence.fate(target);
    if (fate == Fate::kExit) return add({.code = Code::kSend, .index = ir::kNone});
    rows_.aside([&] { write_phis(target); });
    if (fate == Fate::kTrap) add({.code = Code::kAbandon});
    if (target <= block_) {
      const analysis::LoopId loop = plan_.loops.innermost(target);
      const Code code = plan_.slices[loop].polls ? Code::kStop : Code::kTurn;
      stop({.code = code, .index = plan_.frame.yield_of(loop), .immediate = plan_.cost_of_turn(loop)});
    }
    add({.code = Code::kSend, .index = target});
  }

  void write_phis(BlockId target) {
    const ir::Block& to = plan_.kernel.blocks[target];
    const size_t edge = analysis::edge_index(to, block_);
    const auto phis = analysis::phis(to);
    std::vector<RowId> incoming;
    for (const Instruction& phi : phis) incoming.push_back(rows_.of(phi.operands[edge]));
    const Code how = plan_.divergence.frontier(block_).contains(target) ? Code::kBlend : Code::kStore;
    for (size_t index = 0; index < phis.size(); ++index) rows_.store(phis[index].results[0], incoming[index], how);
  }

  const analysis::Plan& plan_;
  bool observed_;
  bool counted_;
  Kernel out_;
  Rows rows_;
  BlockId block_ = 0;
};

}  // namespace

Kernel translate(const analysis::Plan& plan, const abi::Variant& variant) { return Translation(plan, variant).run(); }

}  // namespace gridlock::bytecode
