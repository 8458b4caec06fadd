// What a row's `lower` works with: one statement's modifiers and operands.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "isa/context.h"
#include "isa/value.h"

namespace gridlock::isa {

struct Form;

// One operand, with the type that the syntax gives it. A register that is wider than the type is truncated when it is
// read, and extended by the type's signedness when it is written.
class Operand {
 public:
  Operand(Context& context, const ptx::Operand* source, Type type) : context_(&context), source_(source), type_(type) {}
  Operand(const Operand&) = default;
  Operand& operator=(const Operand&) = delete;

  // False for an optional operand that the program left out. Writing to that, or to `_`, does nothing.
  [[nodiscard]] bool present() const { return source_ != nullptr; }
  [[nodiscard]] const ptx::Operand& source() const { return *source_; }
  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] Operand as(Type type) const { return {*context_, source_, type}; }

  // `!p` is negated as it is read. The `-a` and `a.b0` of video instructions are not: see source().
  [[nodiscard]] Value read() const;
  void write(Value value) const;
  const Operand& operator=(Value value) const {
    write(value);
    return *this;
  }

  // A vector; anything else counts as one of length 1. Each .b128 is read and written as two .b64, the low one first.
  [[nodiscard]] size_t size() const;
  [[nodiscard]] Operand operator[](size_t index) const;
  [[nodiscard]] Values read_vector() const;
  void write_vector(std::span<const Value> values) const;

  // The value of an integer constant; `constant` insists on one.
  [[nodiscard]] std::optional<uint64_t> if_constant() const;
  [[nodiscard]] uint64_t constant() const;

  // An address in `space`. With kGeneric and a variable's name, the result is in that variable's space.
  [[nodiscard]] Address address(abi::Space space) const;

 private:
  [[nodiscard]] ir::RegisterId wide_register() const;

  Context* context_;
  const ptx::Operand* source_;
  Type type_;
};

class Operands {
 public:
  Operands(Context& context, const Form& form, const ptx::Statement& statement);

  [[nodiscard]] bool has(std::string_view modifier) const;
  // Whichever of `choices` the instruction has, or "".
  [[nodiscard]] std::string_view which(std::initializer_list<std::string_view> choices) const;
  [[nodiscard]] std::span<const std::string_view> modifiers() const;  // as the program wrote them, types included
  [[nodiscard]] Type type(size_t index = 0) const;
  // The first state space among the modifiers, or kGeneric.
  [[nodiscard]] abi::Space space() const;

  // The operand that the syntax calls `name`; one that is not present() if there is none.
  [[nodiscard]] Operand operator[](std::string_view name) const;

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] ir::Builder& builder() const { return context_.builder(); }
  [[nodiscard]] const ptx::Statement& statement() const { return statement_; }
  [[nodiscard]] Value constant(Type type, uint64_t pattern) const;
  [[nodiscard]] Value special(ir::Special which) const;

  // The carry flag of add.cc and its kin, as a predicate.
  [[nodiscard]] Value carry() const;
  void set_carry(Value predicate) const;

  // Calls a function in src/services.
  Values call(const ir::ServiceUse& service, std::span<const Value> operands, std::span<const Type> results = {}) const;

  // Waits for the lanes in `members` to come to an instruction with this name and these modifiers.
  struct Meeting {
    Value members;  // those that have not exited
    Values values;  // with all their lanes filled in: for Op::kReadLane, Op::kBallot, or a service with Effect::kLanes
  };
  [[nodiscard]] Meeting meet(Value members, std::span<const Value> values) const;

 private:
  Context& context_;
  const Form& form_;
  const ptx::Statement& statement_;

 public:
  // The commonest operands, by their names in the syntax. The three sources are read already, if they are scalars.
  const Operand d;
  const Operand p;
  const Value a;
  const Value b;
  const Value c;
};

}  // namespace gridlock::isa
