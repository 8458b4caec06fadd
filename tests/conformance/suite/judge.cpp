#include "conformance/suite/judge.h"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/suite/bounds.h"
#include "conformance/suite/forms.h"
#include "conformance/suite/operands.h"

namespace gridlock::conformance {
namespace {

// Approximate forms are recorded in full, and so with fewer cases.
constexpr size_t kApproximateCases = 1024;

bool is_double_nan(uint64_t bits) { return (bits & ~kDouble.sign()) > kDouble.infinity(); }

std::vector<uint64_t> inputs_of_case(const std::vector<std::string>& kinds, size_t index) {
  std::vector<uint64_t> inputs(kinds.size());
  for (unsigned position = 0; position < kinds.size(); ++position) {
    inputs[position] = operands(kinds[position], position)[index];
  }
  return inputs;
}

// Of several NaNs among doubles, a GPU passes on the one that its assembler happened to put in a certain place.
void forget_which_nan(const std::string& form, Results& results) {
  const ParsedForm parsed = parse_form(form);
  const std::vector<std::string> kinds = parsed.inputs();
  if (parsed.results() != std::vector<std::string>{"f64"} || std::ranges::count(kinds, "f64") < 2) return;
  if (form.starts_with("sel") || form.starts_with("slct") || form.starts_with("copysign")) return;
  for (size_t i = 0; i < results.size(); ++i) {
    if (is_double_nan(results[i]) && std::ranges::count_if(inputs_of_case(kinds, i), is_double_nan) > 1) {
      results[i] = kDouble.canonical_nan();
    }
  }
}

}  // namespace

Recorded condense(Recorded full) {
  if (is_approximate(full.form)) {
    if (full.results.size() == kMostCases) full.results.resize(kApproximateCases);
    return full;
  }
  forget_which_nan(full.form, full.results);
  return {.form = full.form, .digest = digest(full.results)};
}

std::string judge(const Recorded& recorded, Results results) {
  forget_which_nan(recorded.form, results);
  if (recorded.digest) return digest(results) == *recorded.digest ? "" : "the digest of the results differs";

  Results expected = recorded.results;
  forget_which_nan(recorded.form, expected);
  const ParsedForm parsed = parse_form(recorded.form);
  const size_t cases = results.size() / parsed.results().size();
  const bool has_bounds = is_approximate(recorded.form);
  size_t wrong = 0;
  std::string examples;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (results[i] == expected[i]) continue;
    const std::vector<uint64_t> inputs = inputs_of_case(parsed.inputs(), i % cases);
    if (has_bounds && is_within_bounds(recorded.form, inputs, results[i], expected[i])) continue;
    if (++wrong > 3) continue;
    examples += fmt::format("\n  result {} of case {} ({:x}) is {:x}, not {:x}", i / cases, i % cases,
                            fmt::join(inputs, ", "), results[i], expected[i]);
  }
  return wrong == 0 ? "" : fmt::format("{} results differ{}", wrong, examples);
}

}  // namespace gridlock::conformance
