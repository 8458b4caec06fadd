#include "lower/call_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "support/error.h"

namespace gridlock::lower {
namespace {

// Inlining recurses on the compiler's own stack.
constexpr size_t kDeepestCalls = 1000;

using Graph = std::vector<std::vector<size_t>>;

void append_in_postorder(const Graph& graph, size_t node, std::vector<bool>& seen, std::vector<size_t>& order) {
  if (seen[node]) return;
  seen[node] = true;
  for (const size_t next : graph[node]) append_in_postorder(graph, next, seen, order);
  order.push_back(node);
}

}  // namespace

CallPlan::CallPlan(const ptx::Reach& reach)
    : reach_(reach), component_(reach.functions().size()), shared_(reach.functions().size()) {
  find_components();
  refuse_deep_calls();
  for (const ptx::ReachedFunction& caller : reach.functions()) {
    shared_[caller.index] = std::ranges::any_of(
        caller.callees, [&](size_t callee) { return may_reenter(caller, reach.functions()[callee]); });
  }
  while (share_one_if_over_budget()) {
  }
}

// Kosaraju's algorithm.
void CallPlan::find_components() {
  Graph callees;
  Graph callers(component_.size());
  for (const ptx::ReachedFunction& function : reach_.functions()) {
    callees.push_back(function.callees);
    for (const size_t callee : function.callees) callers[callee].push_back(function.index);
  }
  std::vector<bool> seen(component_.size());
  append_in_postorder(callees, 0, seen, callees_first_);
  seen.flip();
  for (const size_t root : std::views::reverse(callees_first_)) {
    std::vector<size_t> members;
    append_in_postorder(callers, root, seen, members);
    for (const size_t member : members) component_[member] = root;
  }
}

void CallPlan::refuse_deep_calls() const {
  std::vector<size_t> depths(shared_.size());
  for (const size_t index : callees_first_) {
    size_t& depth = depths[index];
    for (const size_t callee : reach_.functions()[index].callees) {
      if (callee != index) depth = std::max(depth, depths[callee] + 1);
    }
    if (depth > kDeepestCalls) {
      throw Unsupported(fmt::format("a chain of more than {} different functions that call each other", kDeepestCalls));
    }
  }
}

// Counts are floats because they can grow exponentially with the depth of the calls.
std::vector<double> CallPlan::inlined_sizes() const {
  std::vector<double> sizes(shared_.size());
  for (const size_t index : callees_first_) {
    const ptx::ReachedFunction& function = reach_.functions()[index];
    sizes[index] = function.body.statements.size();
    for (const size_t callee : function.callees) sizes[index] += shared_[callee] ? 0 : sizes[callee];
  }
  return sizes;
}

std::vector<double> CallPlan::copies() const {
  std::vector<double> counts(shared_.size());
  for (const size_t index : std::views::reverse(callees_first_)) {
    if (index == 0 || shared_[index]) counts[index] = 1;
    for (const size_t callee : reach_.functions()[index].callees) counts[callee] += shared_[callee] ? 0 : counts[index];
  }
  return counts;
}

// Takes the function that saves the most for each call of it, so that shared bodies are large and have few calls.
bool CallPlan::share_one_if_over_budget() {
  const std::vector<double> sizes = inlined_sizes();
  const std::vector<double> counts = copies();
  std::vector<double> saving(shared_.size());
  double total = 0;
  for (const size_t index : callees_first_) {
    total += counts[index] * reach_.functions()[index].body.statements.size();
    saving[index] = sizes[index] * (counts[index] - 1) / counts[index];
  }
  const auto best = std::ranges::max_element(saving);
  if (total <= kInliningBudget || *best == 0) return false;
  shared_[best - saving.begin()] = true;
  return true;
}

}  // namespace gridlock::lower
