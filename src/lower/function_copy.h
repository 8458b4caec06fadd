// One copy of a function in the kernel's control-flow graph, with registers and local variables of its own.
#pragma once

#include <optional>
#include <vector>

#include "isa/context.h"
#include "isa/operands.h"
#include "lower/fusion.h"
#include "lower/kernel_lowering.h"

namespace gridlock::lower {

class SharedBody;

inline constexpr uint64_t kMostLocalBytes = 512 << 10;  // of one thread, on any GPU

// Where a local variable lies: in an ir::LocalVariable, or at an offset from the address in a register.
struct Home {
  size_t variable = 0;
  ir::RegisterId frame = ir::kNone;
  uint32_t offset = 0;
};

class FunctionCopy final : public isa::Context {
 public:
  // `calls` are the lines that the user wrote among the calls that lead here, the innermost first.
  FunctionCopy(KernelLowering& kernel, const ptx::ReachedFunction& function, std::vector<SourceLine> calls = {},
               SharedBody* shared_body = nullptr);

  // Appends the body to the builder's block, and leaves the builder where the function returns to, if it ever does.
  void lower();

  [[nodiscard]] KernelLowering& kernel() const { return kernel_; }
  [[nodiscard]] const ptx::ReachedFunction& function() const { return function_; }
  [[nodiscard]] SharedBody* shared_body() const { return shared_body_; }  // null if this copy is inlined
  [[nodiscard]] std::vector<SourceLine> users_lines(const ptx::Statement& statement) const;
  // The IR registers made so far.
  [[nodiscard]] const std::vector<ir::RegisterId>& own_registers() const { return own_registers_; }

  // Of Body::variables[variable]. One that has not been given a home gets an ir::LocalVariable.
  Home home_of(size_t variable);
  void set_home(size_t variable, Home home) { homes_[variable] = home; }

  ir::Builder& builder() override { return kernel_.builder(); }
  [[nodiscard]] const ptx::Module& module() const override;
  [[nodiscard]] isa::Type register_type(const ptx::Operand& operand) const override;
  ir::RegisterId register_of(const ptx::Operand& operand) override;
  ir::RegisterId carry_flag() override;
  void note_factors(const ptx::Statement& product, isa::Value left, isa::Value right) override;
  [[nodiscard]] std::optional<isa::Product> fused_into(const ptx::Statement& sum) const override;
  isa::Address address_of(const ptx::Operand& operand) override;
  [[nodiscard]] abi::Space parameter_space() const override;
  isa::Value is_constant_address(isa::Value generic) override;
  [[nodiscard]] uint32_t static_shared_bytes() const override { return kernel_.static_shared_bytes(); }
  ir::RegisterId stack_pointer() override { return kernel_.stack().pointer(); }
  isa::Value reserve_stack(isa::Value bytes, uint32_t alignment) override;
  void jump(const ptx::Operand& label) override;
  void jump_indexed(isa::Value index, const ptx::Operand& labels) override;
  void call(const ptx::Statement& statement) override;
  void return_to_caller() override;
  void exit() override;

 private:
  [[nodiscard]] abi::Position position_of(const ptx::Statement& statement) const;
  void lower_statements();
  void lower_located(const ptx::Statement& statement);
  void list(const ptx::Statement& statement);
  void lower_instruction(const ptx::Statement& statement);
  [[nodiscard]] std::string describe(const ptx::Statement& statement) const;
  [[nodiscard]] const ptx::Label& label_of(const ptx::Operand& operand, ptx::Label::Kind kind) const;
  [[nodiscard]] ir::BlockId block_of(const ptx::Operand& label) const;
  ir::RegisterId new_register(ir::Type type);
  isa::Address address_of_own(size_t variable);

  KernelLowering& kernel_;
  const ptx::ReachedFunction& function_;
  const ptx::Body& body_;
  std::vector<SourceLine> calls_;
  SharedBody* shared_body_;
  std::vector<ir::RegisterId> registers_;  // by index in Body::registers
  std::vector<ir::RegisterId> own_registers_;
  std::vector<std::optional<Home>> homes_;
  std::vector<ir::BlockId> block_before_;  // by statement; kNone where there is no label
  Fusions fusions_;
  std::unordered_map<const ptx::Statement*, std::pair<isa::Value, isa::Value>> factors_;
  ir::RegisterId carry_ = ir::kNone;
  ir::BlockId return_block_ = ir::kNone;
};

}  // namespace gridlock::lower
