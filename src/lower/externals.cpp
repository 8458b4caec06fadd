#include "lower/externals.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "abi/device_runtime.h"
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

Values allocate_aligned(Context& context, const Values& arguments) {
  return call(context.builder(), {"malloc", Effect::kOpaque}, arguments, std::array{Type::kU64});
}

Values allocate(Context& context, const Values& arguments) {
  return allocate_aligned(context, {arguments[0], arguments[0].constant(1)});
}

Values release(Context& context, const Values& arguments) {
  return call(context.builder(), {"free", Effect::kOpaque}, arguments);
}

constexpr std::string_view kRuntimeFunctions[] = {
#define FUNCTION(name) #name,
#include "abi/device_runtime.inc"
#undef FUNCTION
};

External of_device_runtime(const ptx::Function& declaration) {
  std::string_view name = declaration.name;
  if (name.starts_with(abi::kDeviceRuntimePrefix)) name.remove_prefix(abi::kDeviceRuntimePrefix.size());
  const auto* known = std::ranges::find(kRuntimeFunctions, name);
  if (known == std::end(kRuntimeFunctions) || declaration.results.size() != 1) {
    throw Unsupported(fmt::format("the device runtime's function {}", declaration.name));
  }
  const ir::ServiceUse service{std::string(abi::kDeviceRuntimeService), Effect::kOpaque,
                               static_cast<uint64_t>(known - kRuntimeFunctions)};
  return {.lower = [service, result = declaration.results[0].type](Context& context, const Values& arguments) {
    return call(context.builder(), service, arguments, std::array{result});
  }};
}

}  // namespace

External find_external(const ptx::Function& declaration) {
  const External externals[] = {
      {"vprintf", 2, 1, print},   {"__assertfail", 5, 0, fail_assertion},
      {"malloc", 1, 1, allocate}, {"__cuda_syscall_aligned_malloc", 2, 1, allocate_aligned},
      {"free", 1, 0, release},
  };
  for (const External& external : externals) {
    if (external.name == declaration.name && external.parameters == declaration.parameters.size() &&
        external.results == declaration.results.size()) {
      return external;
    }
  }
  const std::string_view name = declaration.name;
  if (name.starts_with("__cudaCDP") || name.starts_with("cuda")) return of_device_runtime(declaration);
  throw Unsupported(fmt::format("the device function {}, which none of the program's PTX defines", name));
}

}  // namespace gridlock::lower
