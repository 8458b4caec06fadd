// Debug builds keep `this` and references in the very local variable that they point into, which would stop it from
// being promoted. A slot that only ever holds one such address is replaced by that address.
//
// The analysis is optimistic: it assumes that nothing unknown writes to a variable, and withdraws that as soon as the
// variable's address goes anywhere that it cannot follow.
#include <map>
#include <set>

#include "analysis/definitions.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace gridlock::passes {
namespace {

using namespace ir;

constexpr uint32_t kPointerBytes = 8;

struct Place {
  uint32_t variable = kNone;
  uint32_t offset = 0;
  bool generic = false;

  explicit operator bool() const { return variable != kNone; }
  auto operator<=>(const Place&) const = default;
};

class Forwarder {
 public:
  explicit Forwarder(Kernel& kernel) : kernel_(kernel), definitions_(kernel), lost_(kernel.locals.size()) {}

  bool run() {
    do {
      changed_ = false;
      places_.assign(kernel_.types.size(), {});
      for (const Block& block : kernel_.blocks)
        std::ranges::for_each(block.instructions, [&](const Instruction& i) { visit(i); });
      for (const Block& block : kernel_.blocks) {
        for (const Instruction& phi : analysis::phis(block))
          std::ranges::for_each(phi.operands, [&](ValueId v) { lose(places_[v]); });
      }
      for (const auto& [slot, pointee] : contents_) {
        if (!holds_one_address(slot)) lose(pointee);
      }
    } while (changed_);
    return rewrite();
  }

 private:
  using Slot = std::pair<uint32_t, uint32_t>;  // variable, offset

  static Slot slot_at(Place place) { return {place.variable, place.offset / kPointerBytes * kPointerBytes}; }
  [[nodiscard]] bool holds_one_address(Slot slot) const {
    return contents_.contains(slot) && !mixed_.contains(slot) && !lost_[slot.first];
  }

  void lose(Place place) {
    if (!place || lost_[place.variable]) return;
    lost_[place.variable] = true;
    changed_ = true;
  }

  void visit(const Instruction& instruction) {
    const Place base = instruction.operands.empty() ? Place{} : places_[instruction.operands[0]];
    const auto step = instruction.operands.size() == 2 ? definitions_.constant(instruction.operands[1]) : std::nullopt;
    if (instruction.op == Op::kLocalAddress) {
      places_[instruction.results[0]].variable = instruction.immediate;
    } else if (base && instruction.op == Op::kToGeneric && instruction.access.space == abi::Space::kLocal) {
      places_[instruction.results[0]] = {base.variable, base.offset, true};
    } else if (base.generic && instruction.op == Op::kTruncate && kernel_.types[instruction.results[0]] == Type::k32) {
      places_[instruction.results[0]] = {base.variable, base.offset, false};
    } else if (base && instruction.op == Op::kAdd && step) {
      places_[instruction.results[0]] = {base.variable, static_cast<uint32_t>(base.offset + *step), base.generic};
    } else if (base && (instruction.op == Op::kLoad || instruction.op == Op::kStore)) {
      visit_access(instruction, base);
    } else if (instruction.op != Op::kEqual && instruction.op != Op::kNotEqual) {
      for (const ValueId operand : instruction.operands) lose(places_[operand]);
    }
  }

  void visit_access(const Instruction& access, Place at) {
    const auto values = accessed_values(access);
    for (const ValueId value : values) {
      const Slot slot = slot_at(at);
      const bool is_pointer = values.size() == 1 && kernel_.types[value] == Type::k64 && at.offset == slot.second;
      if (at.offset >= kernel_.locals[at.variable].bytes) lose(at);
      if (is_pointer && access.op == Op::kLoad) {
        if (holds_one_address(slot)) places_[value] = contents_.at(slot);
      } else if (is_pointer && places_[value]) {
        const auto [entry, fresh] = contents_.emplace(slot, places_[value]);
        changed_ |= fresh;
        if (entry->second != places_[value]) mix(slot, value);
      } else {
        mix(slot, value);
      }
      at.offset += bytes(kernel_.types[value]);
    }
  }

  void mix(Slot slot, ValueId stored) {
    changed_ |= mixed_.insert(slot).second && contents_.contains(slot);
    lose(places_[stored]);
  }

  bool rewrite() {
    Replacements replaced;
    bool forwarded = false;
    for (BlockId block = 0; block < kernel_.blocks.size(); ++block) {
      rewrite_block(kernel_, block, [&](Builder& builder, const Instruction& instruction) {
        if (instruction.op != Op::kLoad && instruction.op != Op::kStore) return true;
        const Place at = places_[instruction.operands[0]];
        if (!at || !holds_one_address(slot_at(at))) return true;
        forwarded = true;
        if (instruction.op == Op::kStore) return false;
        const Place pointee = contents_.at(slot_at(at));
        const ValueId variable = builder.emit(Op::kLocalAddress, Type::k32, {}, pointee.variable);
        const ValueId address = builder.binary(Op::kAdd, variable, builder.constant(Type::k32, pointee.offset));
        replaced.add(instruction.results[0], builder.to_generic(abi::Space::kLocal, address));
        return false;
      });
    }
    replaced.apply(kernel_);
    return forwarded;
  }

  Kernel& kernel_;
  analysis::Definitions definitions_;
  std::vector<Place> places_;  // by value
  std::vector<bool> lost_;     // by variable
  std::map<Slot, Place> contents_;
  std::set<Slot> mixed_;  // also holds something else
  bool changed_ = false;
};

}  // namespace

bool forward_local_pointers(Kernel& kernel) { return !kernel.locals.empty() && Forwarder(kernel).run(); }

}  // namespace gridlock::passes
