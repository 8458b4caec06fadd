#include "analysis/load_uses.h"

#include <algorithm>

#include "analysis/definitions.h"

namespace gridlock::analysis {
namespace {

using namespace ir;

enum class Use : uint8_t { kNone, kCopied, kUsed };

constexpr unsigned kDeepestMerge = 12;  // of masks and ORs, on the way to a store

// Compilers take structures apart and put them together with these.
bool only_moves_bytes(const Instruction& instruction, const Definitions& definitions) {
  if (instruction.op == Op::kShiftLeft || instruction.op == Op::kShiftRightUnsigned)
    return definitions.constant(instruction.operands[1]).value_or(1) % 8 == 0;
  constexpr Op kMoves[] = {Op::kPhi, Op::kTruncate, Op::kZeroExtend, Op::kSignExtend,
                           Op::kAnd, Op::kOr,       Op::kMeet,       Op::kReadLane};
  return std::ranges::count(kMoves, instruction.op) > 0;
}

class Uses {
 public:
  explicit Uses(const Kernel& kernel) : definitions_(kernel), uses_(kernel.types.size()) {
    for (const Block& block : kernel.blocks) {
      if (block.successors.size() == 2) raise(block.condition, Use::kUsed);
      for (const Instruction& instruction : block.instructions) start_from(instruction);
    }
    while (!work_.empty()) {
      const ValueId value = work_.back();
      work_.pop_back();
      pass_back(definitions_[value], uses_[value]);
    }
  }

  [[nodiscard]] Use of(ValueId value) const { return uses_[value]; }

 private:
  void raise(ValueId value, Use use) {
    if (use <= uses_[value]) return;
    uses_[value] = use;
    work_.push_back(value);
  }

  void start_from(const Instruction& instruction) {
    if (!is_access(instruction.op) && instruction.op != Op::kCall && instruction.op != Op::kBarrier) return;
    for (size_t index = 0; index < instruction.operands.size(); ++index) {
      if (instruction.op == Op::kStore && index > 0) {
        raise_stored(instruction.operands[index], instruction, false, kDeepestMerge);
      } else {
        raise(instruction.operands[index], Use::kUsed);
      }
    }
  }

  // Setting a bit-field loads its word, masks it and stores it back, which is no use of the other fields.
  void raise_stored(ValueId value, const Instruction& store, bool masked, unsigned depth) {
    const Instruction& definition = definitions_[value];
    const bool reloads = definition.op == Op::kLoad && definition.operands[0] == store.operands[0] &&
                         definition.immediate == store.immediate;
    if (masked && reloads) return;
    const bool masks = definition.op == Op::kAnd && definitions_.constant(definition.operands[1]);
    if (depth == 0 || (!masks && definition.op != Op::kOr)) return raise(value, Use::kCopied);
    for (const ValueId operand : definition.operands) raise_stored(operand, store, masked || masks, depth - 1);
  }

  // Compilers load what a select may then discard, so only its condition is sure to matter.
  void pass_back(const Instruction& definition, Use use) {
    if (trait(definition.op) == Trait::kEffect && definition.op != Op::kMeet) return;
    if (definition.op == Op::kSelect) return raise(definition.operands[0], Use::kUsed);
    const Use passed = only_moves_bytes(definition, definitions_) ? use : Use::kUsed;
    for (const ValueId operand : definition.operands) raise(operand, passed);
  }

  const Definitions definitions_;
  std::vector<Use> uses_;
  std::vector<ValueId> work_;
};

}  // namespace

void mark_load_uses(const Kernel& kernel, const Sites& numbers, std::vector<abi::Site>& sites) {
  const Uses uses(kernel);
  for (const Block& block : kernel.blocks) {
    for (const Instruction& load : block.instructions) {
      if (load.op != Op::kLoad) continue;
      abi::Site& site = sites[numbers.of(load)];
      for (size_t element = 0; element < load.results.size(); ++element) {
        const Use use = uses.of(load.results[element]);
        if (use != Use::kNone) (use == Use::kUsed ? site.used : site.copied) |= 1U << element;
      }
    }
  }
}

}  // namespace gridlock::analysis
