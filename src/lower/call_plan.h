// Which functions are inlined at every call, and which have one body that all their calls share.
#pragma once

#include <cstdint>
#include <vector>

#include "ptx/reach.h"

namespace gridlock::lower {

// The most PTX statements that inlining may make of a kernel; past it, functions are shared. It is generous because a
// shared body seems to lead from each of its calls to every other, which costs the later passes more than copies do.
inline constexpr uint64_t kInliningBudget = 400'000;

class CallPlan {
 public:
  explicit CallPlan(const ptx::Reach& reach);

  [[nodiscard]] bool is_shared(const ptx::ReachedFunction& function) const { return shared_[function.index]; }
  // Whether `caller` may run again before its call to `callee` returns.
  [[nodiscard]] bool may_reenter(const ptx::ReachedFunction& caller, const ptx::ReachedFunction& callee) const {
    return component_[caller.index] == component_[callee.index];
  }

 private:
  void find_components();
  void refuse_deep_calls() const;
  // By function: its statements with all that is inlined in it, and how often it appears in the kernel.
  [[nodiscard]] std::vector<double> inlined_sizes() const;
  [[nodiscard]] std::vector<double> copies() const;
  bool share_one_if_over_budget();

  const ptx::Reach& reach_;
  std::vector<size_t> callees_first_;
  std::vector<size_t> component_;  // of the call graph, strongly connected
  std::vector<bool> shared_;
};

}  // namespace gridlock::lower
