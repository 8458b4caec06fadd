#include "lower/externals.h"

#include <fmt/core.h>

#include <array>

#include "support/error.h"

namespace gridlock::lower {
namespace {

using abi::Effect;
using isa::Context;
using isa::Type;
using isa::Values;

Values print(Context& context, const Values& arguments) {
  return call(context.builder(), {"printf", Effect::kOutput}, arguments, std::array{Type::kS32});
}

// The last argument is the size of a character, which is always 1.
Values fail_assertion(Context& context, const Values& arguments) {
  using enum ir::Special;
  Values operands(arguments.begin(), arguments.end() - 1);
  for (const ir::Special place : {kBlockX, kBlockY, kBlockZ, kThreadX, kThreadY, kThreadZ}) {
    operands.push_back(isa::special(context.builder(), place));
  }
  call(context.builder(), {"assert", Effect::kTrap}, operands);
  context.exit();
  return {};
}

Values allocate(Context& context, const Values& arguments) {
  return call(context.builder(), {"malloc", Effect::kOpaque}, arguments, std::array{Type::kU64});
}

Values release(Context& context, const Values& arguments) {
  return call(context.builder(), {"free", Effect::kOpaque}, arguments);
}

constexpr External kExternals[] = {
    {"vprintf", 2, 1, print},
    {"__assertfail", 5, 0, fail_assertion},
    {"malloc", 1, 1, allocate},
    {"free", 1, 0, release},
};

}  // namespace

const External& find_external(const ptx::Function& declaration) {
  for (const External& external : kExternals) {
    if (external.name == declaration.name && external.parameters == declaration.parameters.size() &&
        external.results == declaration.results.size()) {
      return external;
    }
  }
  const std::string_view name = declaration.name;
  if (name.starts_with("__cudaCDP") || name.starts_with("cuda")) {
    throw Unsupported(fmt::format("the device runtime's function {}", name));
  }
  throw Unsupported(fmt::format("the device function {}, which none of the program's PTX defines", name));
}

}  // namespace gridlock::lower
