#include "analysis/exit_slices.h"

#include <algorithm>
#include <ranges>

#include "analysis/definitions.h"
#include "analysis/polling.h"

namespace gridlock::analysis {
namespace {

using namespace ir;
using abi::Effect;

// A counter with no more bits than this comes round again soon enough to be seen.
constexpr unsigned kRepeatingBits = 16;

bool writes_memory(const abi::Site& site) {
  return site.kind == abi::Site::Kind::kStore || site.kind == abi::Site::Kind::kAtomic ||
         site.effect == Effect::kMemory || site.effect == Effect::kOpaque;
}

class Slicer {
 public:
  Slicer(const Kernel& kernel, const Definitions& definitions, const Sites& sites, const Loops& loops, LoopId id)
      : kernel_(kernel),
        definitions_(definitions),
        sites_(sites),
        loops_(loops),
        id_(id),
        header_(loops[id].header),
        latch_(loops[id].latches[0]) {
    find_control_dependence();
  }

  abi::Loop slice() {
    abi::Loop loop{.parent = loops_[id_].parent, .position = kernel_.blocks[latch_].position};
    const abi::Dependence deciding = follow_exits();
    loop.exits = follow_effects(deciding);
    const std::vector<uint8_t> demanded = find_demanded_bits();
    for (const Instruction& phi : phis(kernel_.blocks[header_]))
      loop.carried.push_back({.bits = demanded[phi.results[0]]});
    loop.counted = std::ranges::any_of(loop.exits.carried, [&](uint32_t index) {
      return loop.carried[index].bits > kRepeatingBits && is_counter(kernel_.blocks[header_].instructions[index]);
    });
    for_each_site([&](const Instruction& instruction, BlockId block, const abi::Site& site) {
      if (writes_memory(site) && !loop.counted) loop.writes.push_back(follow_write(instruction, block));
    });
    recognise_polling(loop, deciding.sites, kernel_, definitions_, sites_, loops_, id_);
    return loop;
  }

 private:
  // What has been reached so far.
  struct Marks {
    std::vector<bool> values;
    std::vector<bool> guards;  // blocks whose running matters
    std::vector<bool> branches;
  };

  [[nodiscard]] bool inside(BlockId block) const { return block >= header_ && block <= latch_; }

  // In a debug build, libcu++'s waits assert that each sleep is short enough. That is no deadline, though the clock
  // reaches it, so a library's assertion that holds for a whole period is taken to go on holding.
  [[nodiscard]] bool fails_library_assertion(BlockId id) const {
    const Block& block = kernel_.blocks[id];
    if (block.successors.size() == 1) return block.successors[0] > id && fails_library_assertion(block.successors[0]);
    if (!block.successors.empty() || block.instructions.empty()) return false;
    const Instruction& last = block.instructions.back();
    if (last.op != Op::kCall || kernel_.services[last.immediate].name != "assert") return false;
    const Instruction& file = definitions_[last.operands[1]];
    return file.op == Op::kSymbol && kernel_.names_library_header[file.immediate];
  }

  void for_each_site(auto visit) const {
    for (BlockId block = header_; block <= latch_; ++block) {
      for (const Instruction& instruction : kernel_.blocks[block].instructions) {
        if (const uint32_t site = sites_.of(instruction); site != kNone) visit(instruction, block, sites_.all()[site]);
      }
    }
  }

  // Within one turn, and given that no exit is taken. Ferrante, Ottenstein and Warren's definition.
  void find_control_dependence() {
    Graph turn(latch_ - header_ + 1);
    for (BlockId block = header_; block < latch_; ++block) {
      for (const BlockId next : kernel_.blocks[block].successors) {
        if (inside(next)) turn[block - header_].push_back(next - header_);
      }
    }
    controllers_ = Dominators(reversed(turn), latch_ - header_).frontiers();
  }

  [[nodiscard]] std::optional<uint32_t> fixed_address(const Instruction& instruction) const {
    if (instruction.op != Op::kStore || instruction.access.space != abi::Space::kLocal) return std::nullopt;
    return definitions_.constant(instruction.operands[0]);
  }

  abi::Dependence follow_exits() {
    const size_t blocks = kernel_.blocks.size();
    marks_ = {std::vector<bool>(kernel_.types.size()), std::vector<bool>(blocks), std::vector<bool>(blocks)};
    for (BlockId block = header_; block <= latch_; ++block) {
      if (!std::ranges::all_of(kernel_.blocks[block].successors,
                               [&](BlockId next) { return inside(next) || fails_library_assertion(next); })) {
        need_branch(block);
      }
      for (const Instruction& instruction : kernel_.blocks[block].instructions) {
        if (instruction.op == Op::kBarrier) need_all(instruction, block);
      }
    }
    return finish();
  }

  // Adds what decides where the loop goes in memory, and whether it writes or meets.
  abi::Dependence follow_effects(const abi::Dependence& of_exits) {
    for_each_site([&](const Instruction& instruction, BlockId block, const abi::Site& site) {
      if (is_access(instruction.op)) {
        work_.push_back(instruction.operands[0]);
        if (writes_memory(site) && !fixed_address(instruction)) need_guard(block);
      } else if (instruction.op == Op::kMeet || site.effect == Effect::kPoll || writes_memory(site)) {
        need_all(instruction, block);
      }
    });
    return finish(of_exits);
  }

  abi::Loop::Write follow_write(const Instruction& instruction, BlockId block) {
    const Marks of_exits = marks_;
    need_all(instruction, block);
    abi::Loop::Write write{.site = sites_.of(instruction), .value = finish()};
    if (instruction.op != Op::kStore) write.value.sites.push_back(write.site);
    write.fixed = fixed_address(instruction).has_value();
    write.address = fixed_address(instruction).value_or(0);
    marks_ = of_exits;
    return write;
  }

  void need_all(const Instruction& instruction, BlockId block) {
    work_.insert(work_.end(), instruction.operands.begin(), instruction.operands.end());
    need_guard(block);
  }

  void need_guard(BlockId block) {
    if (marks_.guards[block]) return;
    marks_.guards[block] = true;
    for (const BlockId controller : controllers_[block - header_]) need_branch(controller + header_);
  }

  void need_branch(BlockId block) {
    if (marks_.branches[block]) return;
    marks_.branches[block] = true;
    if (kernel_.blocks[block].successors.size() == 2) work_.push_back(kernel_.blocks[block].condition);
    need_guard(block);
  }

  // Follows everything that has been asked for, and adds the sources that are new to `found`.
  abi::Dependence finish(abi::Dependence found = {}) {
    while (!work_.empty()) {
      const ValueId value = work_.back();
      work_.pop_back();
      const BlockId block = definitions_.block(value);
      if (!inside(block) || marks_.values[value]) continue;
      const Instruction& instruction = definitions_[value];
      for (const ValueId result : instruction.results) marks_.values[result] = true;
      work_.insert(work_.end(), instruction.operands.begin(), instruction.operands.end());
      if (instruction.op != Op::kPhi) {
        if (!is_pure(instruction.op)) need_guard(block);
        if (const uint32_t site = sites_.of(instruction); site != kNone) found.sites.push_back(site);
      } else if (block == header_) {
        found.carried.push_back(&instruction - kernel_.blocks[block].instructions.data());
      } else {
        for (const BlockId from : kernel_.blocks[block].predecessors) need_branch(from);
      }
    }
    return found;
  }

  [[nodiscard]] bool is_counter(const Instruction& phi) const {
    const Instruction& next = definitions_[phi.operands[edge_index(kernel_.blocks[header_], latch_)]];
    return next.op == Op::kAdd && next.operands[0] == phi.results[0] && definitions_.constant(next.operands[1]);
  }

  // How many low bits of each value anything in the loop looks at: `turn & 1` repeats though `turn` does not.
  [[nodiscard]] std::vector<uint8_t> find_demanded_bits() const {
    std::vector<uint8_t> demanded(kernel_.types.size());
    for (bool changed = true; std::exchange(changed, false);) {
      const auto demand = [&](ValueId value, unsigned count) {
        count = std::min(count, bits(kernel_.types[value]));
        changed |= count > demanded[value];
        demanded[value] = std::max<unsigned>(demanded[value], count);
      };
      for (BlockId id = latch_; id >= header_; --id) {
        const Block& block = kernel_.blocks[id];
        if (block.successors.size() == 2) demand(block.condition, 1);
        for (const Instruction& instruction : std::views::reverse(block.instructions)) {
          for (const ValueId operand : instruction.operands) demand(operand, bits_used(instruction, demanded));
        }
      }
    }
    return demanded;
  }

  [[nodiscard]] unsigned bits_used(const Instruction& user, const std::vector<uint8_t>& demanded) const {
    constexpr Op kCarryOnlyUp[] = {Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kOr,         Op::kXor,
                                   Op::kPhi, Op::kSelect,   Op::kTruncate, Op::kZeroExtend, Op::kSignExtend};
    if (user.op == Op::kAnd) {
      const uint64_t mask = definitions_.constant(user.operands[1]).value_or(-1);
      return std::min<unsigned>(demanded[user.results[0]], std::bit_width(mask));
    }
    const bool scales = user.op == Op::kShiftLeft && definitions_.constant(user.operands[1]);
    return scales || std::ranges::count(kCarryOnlyUp, user.op) > 0 ? demanded[user.results[0]] : 64;
  }

  const Kernel& kernel_;
  const Definitions& definitions_;
  const Sites& sites_;
  const Loops& loops_;
  LoopId id_;
  BlockId header_;
  BlockId latch_;
  Graph controllers_;  // numbered from the header
  Marks marks_;
  std::vector<ValueId> work_;
};

}  // namespace

std::vector<abi::Loop> slice_loops(const Kernel& kernel, const Loops& loops, const Sites& sites) {
  const Definitions definitions(kernel);
  std::vector<abi::Loop> sliced;
  for (LoopId id = 0; id < loops.all().size(); ++id)
    sliced.push_back(Slicer(kernel, definitions, sites, loops, id).slice());
  return sliced;
}

}  // namespace gridlock::analysis
