// What all the function copies in one kernel share.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "isa/context.h"
#include "isa/table.h"
#include "lower/call_plan.h"
#include "lower/lower.h"
#include "lower/positions.h"
#include "lower/stack.h"
#include "ptx/reach.h"

namespace gridlock::lower {

class SharedBody;

class KernelLowering {
 public:
  KernelLowering(const ptx::Program& program, const ptx::Function& kernel, Dim3 block_size);
  ~KernelLowering();

  ir::Kernel lower(Wishes wishes) &&;

  [[nodiscard]] const ptx::Program& program() const { return program_; }
  [[nodiscard]] const ptx::Reach& reach() const { return reach_; }
  [[nodiscard]] const CallPlan& plan() const { return plan_; }
  [[nodiscard]] ir::Builder& builder() { return builder_; }
  [[nodiscard]] Positions& positions() { return positions_; }
  [[nodiscard]] Stack& stack() { return stack_; }
  [[nodiscard]] uint32_t static_shared_bytes() const { return kernel_.shared_end - abi::kFirstSharedAddress; }

  const isa::Form& form_of(const ptx::Statement& statement);
  // A number for the statement that is the same in every copy of its function.
  [[nodiscard]] uint32_t number_of(const ptx::ReachedFunction& function, const ptx::Statement& statement) const;
  // Of a global, constant or shared variable.
  isa::Address address_of(const ptx::Variable& variable);
  SharedBody& shared_body(const ptx::ReachedFunction& function);

 private:
  void place_shared_variables();
  void lower_shared_bodies();

  const ptx::Program& program_;
  ptx::Reach reach_;
  CallPlan plan_;
  ir::Kernel kernel_;
  ir::Builder builder_;
  Positions positions_;
  Stack stack_;
  std::vector<uint32_t> first_statement_number_;                    // by function
  std::map<std::pair<std::string_view, size_t>, isa::Form> forms_;  // by opcode and number of operands
  std::unordered_map<const ptx::Variable*, uint32_t> shared_addresses_;
  std::unordered_map<const ptx::Variable*, size_t> symbols_;
  std::vector<std::unique_ptr<SharedBody>> shared_bodies_;  // in the order of their first calls
};

}  // namespace gridlock::lower
