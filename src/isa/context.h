// What an instruction may ask of the function that is being lowered around it.
#pragma once

#include <optional>
#include <span>

#include "abi/memory_model.h"
#include "isa/value.h"
#include "ptx/body.h"

namespace gridlock::isa {

struct Address {
  abi::Space space = abi::Space::kGeneric;
  Value value;  // as wide as that space's addresses
};

// A term of a sum, which the sum takes unrounded.
struct Product {
  Value left;
  Value right;
  unsigned side = 0;
  bool negated = false;
};

class Context {
 public:
  [[nodiscard]] virtual ir::Builder& builder() = 0;
  [[nodiscard]] virtual const ptx::Module& module() const = 0;

  // A register operand's declared type, and its IR register. The high half of a .b128 is the next one.
  [[nodiscard]] virtual Type register_type(const ptx::Operand& operand) const = 0;
  virtual ir::RegisterId register_of(const ptx::Operand& operand) = 0;
  virtual ir::RegisterId carry_flag() = 0;  // a predicate

  // A floating-point `mul` tells its factors, which a later `add` or `sub` may ask for.
  virtual void note_factors(const ptx::Statement& product, Value left, Value right) = 0;
  [[nodiscard]] virtual std::optional<Product> fused_into(const ptx::Statement& sum) const = 0;

  // Where the variable or function that `operand` names lies, without the operand's offset.
  virtual Address address_of(const ptx::Operand& operand) = 0;
  // The space that a .param address in a register points into: a device function's parameters are local memory.
  [[nodiscard]] virtual abi::Space parameter_space() const = 0;
  // Whether a generic address lies in one of the program's constant variables.
  virtual Value is_constant_address(Value generic) = 0;
  // The size of the shared variables that the kernel reaches.
  [[nodiscard]] virtual uint32_t static_shared_bytes() const = 0;
  // The thread's stack, for alloca: a register that says how much is in use, and the local address of more.
  virtual ir::RegisterId stack_pointer() = 0;
  virtual Value reserve_stack(Value bytes, uint32_t alignment) = 0;

  // Each of these but `call` ends the current block.
  virtual void jump(const ptx::Operand& label) = 0;
  virtual void jump_indexed(Value index, const ptx::Operand& labels) = 0;
  virtual void call(const ptx::Statement& statement) = 0;
  virtual void return_to_caller() = 0;
  virtual void exit() = 0;

 protected:
  ~Context() = default;
};

}  // namespace gridlock::isa
