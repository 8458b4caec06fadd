// Everything that one kernel can reach.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ptx/body.h"
#include "ptx/call.h"
#include "ptx/program.h"

namespace gridlock::ptx {

struct ReachedFunction {
  const Function* function = nullptr;
  Body body;
  size_t index = 0;             // in Reach::functions()
  std::vector<size_t> callees;  // once for each call that may go there
};

struct PlacedVariable {
  const Variable* variable = nullptr;
  uint32_t address = 0;
};

// Shared variables in the order of their declarations, with every dynamic array at `end`.
struct SharedLayout {
  std::vector<PlacedVariable> variables;
  uint32_t end = 0;
};

class Reach {
 public:
  Reach(const Program& program, const Function& kernel);

  // The kernel comes first. Functions without a body are left out.
  [[nodiscard]] const std::deque<ReachedFunction>& functions() const { return functions_; }
  [[nodiscard]] const ReachedFunction& reached(const Function& function) const {
    return functions_[indices_.at(&function)];
  }
  // Where an indirect call may go: the functions that fit it, of those whose address the program takes anywhere.
  [[nodiscard]] std::vector<const Function*> candidates(const Body& caller, const Call& call) const;

  [[nodiscard]] SharedLayout lay_out_shared(uint32_t first_address) const;

 private:
  size_t add(const Function& function);
  void visit(ReachedFunction& reached);
  void visit_call(ReachedFunction& caller, const Statement& statement);
  void visit_operand(const ReachedFunction& user, const Operand& operand);

  const Program& program_;
  std::deque<ReachedFunction> functions_;
  std::unordered_map<const Function*, size_t> indices_;
  size_t bytes_ = 0;                     // of their bodies
  std::vector<const Variable*> shared_;  // with repeats
  std::optional<std::vector<const Function*>> address_taken_;
};

}  // namespace gridlock::ptx
