// Folds constants and branches, applies algebraic identities, shares equal values within a block, and gathers the
// leaves in block 0.
#include <algorithm>
#include <map>

#include "analysis/definitions.h"
#include "ir/fold.h"
#include "passes/editing.h"
#include "passes/passes.h"
#include "support/numbers.h"

namespace gridlock::passes {
namespace {

using namespace ir;

struct Expression {
  Op op = Op::kPhi;  // stands for anything that is not pure
  Type type = Type::k32;
  abi::Space space = abi::Space::kGeneric;
  std::array<ValueId, 3> operands{kNone, kNone, kNone};
  uint64_t immediate = 0;

  auto operator<=>(const Expression&) const = default;
};

// Narrowing is pushed through this many operations.
constexpr int kNarrowingDepth = 6;

class Simplifier {
 public:
  explicit Simplifier(Kernel& kernel) : kernel_(kernel), expressions_(kernel.types.size()) {}

  // Blocks must be in reverse postorder. Returns whether a branch was folded.
  bool run() {
    bool folded = false;
    for (block_ = 0; block_ < kernel_.blocks.size(); ++block_) {
      in_block_ = {};
      rewrite_block(kernel_, block_, [&](Builder&, Instruction& instruction) { return visit(instruction); });
      folded |= fold_branch(kernel_.blocks[block_]);
    }
    auto& entry = kernel_.blocks[0].instructions;
    entry.insert(entry.begin(), leaf_instructions_.begin(), leaf_instructions_.end());
    replaced_.apply(kernel_);
    return folded;
  }

 private:
  bool visit(Instruction& instruction) {
    position_ = instruction.position;
    for (ValueId& operand : instruction.operands) operand = replaced_(operand);
    if (instruction.op == Op::kLoad) return !fold_parameter_load(instruction);
    if (!is_pure(instruction.op)) return true;
    Expression expression{instruction.op, kernel_.types[instruction.results[0]], instruction.access.space};
    std::ranges::copy(instruction.operands, expression.operands.begin());
    expression.immediate = instruction.immediate;
    replaced_.add(instruction.results[0], make(expression));
    return false;
  }

  bool fold_parameter_load(const Instruction& load) {
    const auto offset = known(load.operands[0]);
    const Type type = kernel_.types[load.results[0]];
    if (load.access.space != abi::Space::kParam || !offset) return false;
    if (*offset + load.results.size() * bytes(type) > kernel_.parameter_bytes) return false;
    for (size_t index = 0; index < load.results.size(); ++index) {
      const uint64_t at = *offset + index * bytes(type);
      replaced_.add(load.results[index], make({.op = Op::kParameter, .type = type, .immediate = at}));
    }
    return true;
  }

  bool fold_branch(Block& block) {
    if (block.successors.size() != 2) return false;
    block.condition = replaced_(block.condition);
    if (const Expression& e = expressions_[block.condition]; e.op == Op::kXor && known(e.operands[1]) == 1) {
      block.condition = e.operands[0];
      std::swap(block.successors[0], block.successors[1]);
    }
    const auto taken = known(block.condition);
    if (!taken) return false;
    Block& other = kernel_.blocks[block.successors[*taken]];
    remove_predecessor(other, analysis::edge_index(other, block_));
    block.successors = {block.successors[1 - *taken]};
    return true;
  }

  [[nodiscard]] std::optional<uint64_t> known(ValueId value) const {
    if (value == kNone || expressions_[value].op != Op::kConstant) return std::nullopt;
    return expressions_[value].immediate;
  }

  ValueId constant(Type type, uint64_t value) {
    return intern({.op = Op::kConstant, .type = type, .immediate = value & low_bits(bits(type))});
  }

  ValueId make(Op op, Type type, ValueId a, ValueId b = kNone) {
    return make({.op = op, .type = type, .operands = {a, b, kNone}});
  }

  ValueId make(Expression e) {
    if (e.op == Op::kSpecial && e.immediate <= static_cast<uint64_t>(Special::kThreadZ))
      return thread_index(e.immediate);
    if (trait(e.op) == Trait::kLeaf) return intern(e);
    if (e.op == Op::kFromGeneric) return narrow(e.operands[0], e.type, kNarrowingDepth);
    if (trait(e.op) == Trait::kCommutative && known(e.operands[0])) std::swap(e.operands[0], e.operands[1]);
    if (const auto value = evaluate(e)) return constant(e.type, *value);
    if (const ValueId choice = resize_choice(e); choice != kNone) return choice;
    if (e.op == Op::kTruncate) return narrow(e.operands[0], e.type, kNarrowingDepth);
    if (e.op == Op::kSelect) return select(e);
    const auto right = known(e.operands[1]);
    const ValueId simpler = right ? with_constant(e, *right) : kNone;
    return simpler != kNone ? simpler : intern(e);
  }

  // As arithmetic on the warp and the lane, which the shape analysis can follow for any block size.
  ValueId thread_index(size_t axis) {
    const auto special = [&](Special which) {
      return intern({.op = Op::kSpecial, .immediate = static_cast<uint64_t>(which)});
    };
    const auto apply = [&](Op op, ValueId value, uint64_t number) {
      return make(op, Type::k32, value, constant(Type::k32, number));
    };
    const Dim3 size = kernel_.block_size;
    const uint32_t extent = std::array{size.x, size.y, size.z}[axis];
    const uint32_t stride = std::array{1U, size.x, size.x * size.y}[axis];
    if (extent == 1) return constant(Type::k32, 0);
    const ValueId warp = size.volume() > kWarpSize ? special(Special::kWarp) : constant(Type::k32, 0);
    const ValueId thread = make(Op::kAdd, Type::k32, apply(Op::kMultiply, warp, kWarpSize), special(Special::kLane));
    const ValueId index = apply(Op::kDivideUnsigned, thread, stride);
    return stride * extent == size.volume() ? index : apply(Op::kRemainderUnsigned, index, extent);
  }

  [[nodiscard]] std::optional<uint64_t> evaluate(const Expression& e) const {
    std::array<uint64_t, 3> values{};
    size_t count = 0;
    for (; count < 3 && e.operands[count] != kNone; ++count) {
      const auto value = known(e.operands[count]);
      if (!value) return std::nullopt;
      values[count] = *value;
    }
    return fold(e.op, e.type, kernel_.types[e.operands[count - 1]], {values.data(), count});
  }

  ValueId select(const Expression& e) {
    const auto [condition, if_true, if_false] = e.operands;
    if (const auto chosen = known(condition)) return *chosen != 0 ? if_true : if_false;
    return if_true == if_false ? if_true : intern(e);
  }

  // A bool is often a choice of two constants that goes through other widths.
  ValueId resize_choice(const Expression& e) {
    const Expression choice = expressions_[e.operands[0]];
    const bool resizes = e.op == Op::kTruncate || e.op == Op::kZeroExtend || e.op == Op::kSignExtend;
    if (!resizes || choice.op != Op::kSelect || !known(choice.operands[1]) || !known(choice.operands[2])) return kNone;
    const ValueId if_true = make(e.op, e.type, choice.operands[1]);
    return select({.op = Op::kSelect,
                   .type = e.type,
                   .operands = {choice.operands[0], if_true, make(e.op, e.type, choice.operands[2])}});
  }

  // Identities for `e`, whose second operand is `right`.
  ValueId with_constant(const Expression& e, uint64_t right) {
    const ValueId left = e.operands[0];
    const Expression inner = expressions_[left];
    const auto inner_right = known(inner.operands[1]);
    const uint64_t ones = low_bits(bits(e.type));
    switch (e.op) {
      case Op::kSubtract:
        return make(Op::kAdd, e.type, left, constant(e.type, -right));
      case Op::kAdd:
      case Op::kXor:
        if (right == 0) return left;
        if (inner.op != e.op || !inner_right) return kNone;
        return make(e.op, e.type, inner.operands[0], make(e.op, e.type, inner.operands[1], e.operands[1]));
      case Op::kMultiply:
        if (right == 0) return e.operands[1];
        if (!std::has_single_bit(right)) return kNone;
        return make(Op::kShiftLeft, e.type, left, constant(e.type, std::countr_zero(right)));
      case Op::kDivideUnsigned:
        if (!std::has_single_bit(right)) return kNone;
        return make(Op::kShiftRightUnsigned, e.type, left, constant(e.type, std::countr_zero(right)));
      case Op::kRemainderUnsigned:
        return std::has_single_bit(right) ? make(Op::kAnd, e.type, left, constant(e.type, right - 1)) : kNone;
      case Op::kAnd:
        return right == ones ? left : right == 0 ? e.operands[1] : kNone;
      case Op::kOr:
        return right == 0 ? left : right == ones ? e.operands[1] : kNone;
      case Op::kShiftLeft:
      case Op::kShiftRightSigned:
      case Op::kShiftRightUnsigned:
        return right == 0 ? left : kNone;
      case Op::kEqual:
      case Op::kNotEqual:
        if (right == 0 && is_in_window(inner)) return constant(e.type, e.op == Op::kNotEqual ? 1 : 0);
        return compare_choice(inner, e.op == Op::kEqual, right);
      default:
        return kNone;
    }
  }

  // A pointer to shared or local memory is never null.
  [[nodiscard]] bool is_in_window(const Expression& e) const {
    const bool is_near = e.op == Op::kAdd && known(e.operands[1]).value_or(abi::kWindowBytes) < abi::kWindowBytes;
    return (is_near ? expressions_[e.operands[0]] : e).op == Op::kToGeneric;
  }

  // A predicate that went through an integer, `(p ? 1 : 0) != 0`, is the predicate again.
  ValueId compare_choice(const Expression& choice, bool equal, uint64_t right) {
    const auto if_true = known(choice.operands[1]);
    const auto if_false = known(choice.operands[2]);
    if (choice.op != Op::kSelect || !if_true || !if_false) return kNone;
    const bool when_true = (*if_true == right) == equal;
    const bool when_false = (*if_false == right) == equal;
    const ValueId flip = constant(Type::kPredicate, when_false ? 1 : 0);
    return when_true == when_false ? flip : make(Op::kXor, Type::kPredicate, choice.operands[0], flip);
  }

  // Shared and local addresses are often computed in 64 bits, and only their low halves are used.
  ValueId narrow(ValueId value, Type to, int depth) {
    const Expression e = expressions_[value];
    if (kernel_.types[value] == to) return value;
    if (e.op == Op::kConstant) return constant(to, e.immediate);
    const bool extends = e.op == Op::kZeroExtend || e.op == Op::kSignExtend;
    if (extends && kernel_.types[e.operands[0]] < to) return make(e.op, to, e.operands[0]);
    if (extends || e.op == Op::kToGeneric || e.op == Op::kTruncate) return narrow(e.operands[0], to, depth);
    const auto amount = known(e.operands[1]);
    const bool keeps_low_bits = e.op == Op::kAdd || e.op == Op::kSubtract ||
                                (amount && (e.op == Op::kMultiply || e.op == Op::kOr || e.op == Op::kAnd ||
                                            (e.op == Op::kShiftLeft && *amount < bits(to))));
    if (keeps_low_bits && depth > 0 && to == Type::k32) {
      const ValueId left = narrow(e.operands[0], to, depth - 1);
      return make(e.op, to, left, narrow(e.operands[1], to, depth - 1));
    }
    return intern({.op = Op::kTruncate, .type = to, .operands = {value, kNone, kNone}});
  }

  ValueId intern(const Expression& e) {
    const bool leaf = trait(e.op) == Trait::kLeaf;
    const auto [entry, fresh] = (leaf ? leaves_ : in_block_).try_emplace(e, kernel_.types.size());
    if (!fresh) return entry->second;
    Instruction instruction{.op = e.op,
                            .results = {kernel_.new_value(e.type)},
                            .immediate = e.immediate,
                            .access = {e.space},
                            .position = position_};
    std::ranges::remove_copy(e.operands, std::back_inserter(instruction.operands), kNone);
    expressions_.push_back(e);
    (leaf ? leaf_instructions_ : kernel_.blocks[block_].instructions).push_back(std::move(instruction));
    return entry->second;
  }

  Kernel& kernel_;
  BlockId block_ = 0;
  PositionId position_ = 0;
  std::vector<Expression> expressions_;  // by value
  std::map<Expression, ValueId> leaves_;
  std::map<Expression, ValueId> in_block_;
  std::vector<Instruction> leaf_instructions_;
  Replacements replaced_;
};

}  // namespace

void simplify(Kernel& kernel) {
  remove_unreachable_blocks(kernel);
  remove_trivial_phis(kernel);
  for (bool changed = true; changed;) {
    changed = Simplifier(kernel).run();
    remove_unreachable_blocks(kernel);
    changed |= remove_trivial_phis(kernel);
  }
}

}  // namespace gridlock::passes
