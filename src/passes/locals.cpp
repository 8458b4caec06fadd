// Keeps local variables in registers where it can, and gives the others their addresses.
#include <algorithm>
#include <map>

#include "abi/context.h"
#include "analysis/definitions.h"
#include "passes/editing.h"
#include "passes/passes.h"
#include "support/numbers.h"

namespace gridlock::passes {
namespace {

using namespace ir;

struct Place {
  uint32_t variable = kNone;
  uint32_t offset = 0;
};

// Each 8-byte chunk of a promoted variable is cut into registers as wide as the narrowest access to it.
constexpr uint32_t kChunk = 8;

class Promoter {
 public:
  explicit Promoter(Kernel& kernel) : kernel_(kernel), places_(kernel.types.size()), escapes_(kernel.locals.size()) {}

  bool run() {
    find_places();
    find_escapes();
    bool promoted = false;
    for (BlockId block = 0; block < kernel_.blocks.size(); ++block) {
      rewrite_block(kernel_, block, [&](Builder& builder, const Instruction& instruction) {
        if (!is_direct(instruction) || escapes_[places_[instruction.operands[0]].variable]) return true;
        promote(builder, instruction);
        promoted = true;
        return false;
      });
    }
    replaced_.apply(kernel_);
    return promoted;
  }

 private:
  void find_places() {
    const analysis::Definitions definitions(kernel_);
    for (const Block& block : kernel_.blocks) {
      for (const Instruction& instruction : block.instructions) {
        if (instruction.op == Op::kLocalAddress) {
          places_[instruction.results[0]].variable = instruction.immediate;
        } else if (instruction.op == Op::kAdd || instruction.op == Op::kOr) {
          const Place base = places_[instruction.operands[0]];
          const auto step = definitions.constant(instruction.operands[1]);
          if (base.variable == kNone || !step) continue;
          if (instruction.op == Op::kOr && *step >= kernel_.locals[base.variable].alignment) continue;
          const uint32_t offset = instruction.op == Op::kOr ? base.offset | *step : base.offset + *step;
          places_[instruction.results[0]] = {base.variable, offset};
        }
      }
    }
  }

  // An aligned load or store at a known place inside its variable.
  [[nodiscard]] bool is_direct(const Instruction& instruction) const {
    if (instruction.op != Op::kLoad && instruction.op != Op::kStore) return false;
    const Place place = places_[instruction.operands[0]];
    if (instruction.access.space != abi::Space::kLocal || place.variable == kNone) return false;
    const auto values = accessed_values(instruction);
    const uint32_t element = bytes(kernel_.types[values[0]]);
    return place.offset % element == 0 &&
           place.offset + values.size() * element <= kernel_.locals[place.variable].bytes;
  }

  void find_escapes() {
    for (const Block& block : kernel_.blocks) {
      for (const Instruction& instruction : block.instructions) {
        if (!instruction.results.empty() && places_[instruction.results[0]].variable != kNone) continue;
        const bool direct = is_direct(instruction);
        for (size_t index = direct ? 1 : 0; index < instruction.operands.size(); ++index) {
          const uint32_t variable = places_[instruction.operands[index]].variable;
          if (variable != kNone) escapes_[variable] = true;
        }
        if (direct) note_width(instruction);
      }
    }
  }

  void note_width(const Instruction& access) {
    Place place = places_[access.operands[0]];
    for (const ValueId value : accessed_values(access)) {
      const Type type = kernel_.types[value];
      Type& narrowest = widths_.try_emplace({place.variable, place.offset / kChunk}, type).first->second;
      narrowest = std::min(narrowest, type);
      place.offset += bytes(type);
    }
  }

  void promote(Builder& builder, const Instruction& access) {
    const auto [variable, start] = places_[access.operands[0]];
    uint32_t offset = start;
    for (const ValueId value : accessed_values(access)) {
      const Type type = kernel_.types[value];
      const Type piece = widths_.at({variable, offset / kChunk});
      ValueId loaded = builder.constant(type, 0);
      for (uint32_t bit = 0; bit < bits(type); bit += bits(piece), offset += bytes(piece)) {
        const auto [entry, fresh] = registers_.try_emplace({variable, offset}, kernel_.registers.size());
        if (fresh) kernel_.new_register(piece);
        const ValueId shift = builder.constant(type, bit);
        if (access.op == Op::kStore) {
          builder.set(entry->second, builder.resize(builder.binary(Op::kShiftRightUnsigned, value, shift), piece));
        } else {
          const ValueId part = builder.binary(Op::kShiftLeft, builder.resize(builder.get(entry->second), type), shift);
          loaded = builder.binary(Op::kOr, loaded, part);
        }
      }
      if (access.op == Op::kLoad) replaced_.add(value, loaded);
    }
  }

  Kernel& kernel_;
  std::vector<Place> places_;                                      // by value
  std::vector<bool> escapes_;                                      // by variable
  std::map<std::pair<uint32_t, uint32_t>, Type> widths_;           // by variable and chunk
  std::map<std::pair<uint32_t, uint32_t>, RegisterId> registers_;  // by variable and offset
  Replacements replaced_;
};

}  // namespace

bool promote_locals(Kernel& kernel) { return !kernel.locals.empty() && Promoter(kernel).run(); }

void lay_out_locals(Kernel& kernel) {
  for (Instruction& leaf : kernel.blocks[0].instructions) {
    if (leaf.op != Op::kLocalAddress) continue;
    const LocalVariable& variable = kernel.locals[leaf.immediate];
    leaf.op = Op::kConstant;
    leaf.immediate = round_up(kernel.local_bytes, variable.alignment);
    kernel.local_bytes = leaf.immediate + variable.bytes;
  }
  kernel.local_bytes = round_up(kernel.local_bytes, abi::kLocalWord);
}

}  // namespace gridlock::passes
