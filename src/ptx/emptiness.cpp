#include "ptx/emptiness.h"

#include <algorithm>

#include "ptx/body.h"
#include "ptx/call.h"

namespace gridlock::ptx {
namespace {

bool has_no_effect(const Statement& statement) {
  return statement.name() == "ret" || statement.name() == "exit" || statement.opcode.starts_with("ld.param");
}

bool is_part_of_complaint(const Statement& statement) {
  if (statement.name() == "call") {
    const std::string_view callee = Call(statement).target->name;
    return callee == "vprintf" || callee == "__assertfail";
  }
  constexpr std::string_view kStarts[] = {"mov.", "cvta.", "add.", "st.param", "st.local", "trap"};
  return has_no_effect(statement) ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return statement.opcode.starts_with(start); });
}

}  // namespace

Stub stub_of(const Program& program, const Function& kernel) {
  constexpr size_t kLongestStub = 2048;  // spares every real kernel from being parsed here
  if (kernel.body.size() > kLongestStub) return Stub::kNone;
  const Body body = parse_body(program.modules()[kernel.module], kernel);
  if (std::ranges::all_of(body.statements, has_no_effect)) return Stub::kEmpty;
  return std::ranges::all_of(body.statements, is_part_of_complaint) ? Stub::kComplains : Stub::kNone;
}

}  // namespace gridlock::ptx
