#include "ptx/emptiness.h"

#include <algorithm>

#include "ptx/body.h"

namespace gridlock::ptx {

bool does_nothing(const Program& program, const Function& kernel) {
  constexpr size_t kLongestEmptyBody = 1024;  // spares every real kernel from being parsed here
  if (kernel.body.size() > kLongestEmptyBody) return false;
  const Body body = parse_body(program.modules()[kernel.module], kernel);
  return std::ranges::all_of(body.statements, [](const Statement& statement) {
    return statement.name() == "ret" || statement.name() == "exit" || statement.opcode.starts_with("ld.param");
  });
}

}  // namespace gridlock::ptx
