#include "abi/compiler_protocol.h"

#include <algorithm>

namespace gridlock::abi {
namespace {

// Each turns its field from the default.
struct Switch {
  std::string_view word;
  bool Variant::* field;
};
constexpr Switch kSwitches[] = {
    {"unanalysed", &Variant::analysed},
    {"observed", &Variant::observed},
    {"preemptible", &Variant::preemptible},
    {"counted", &Variant::counted},
};
constexpr std::string_view kCpu = "cpu=";
constexpr std::string_view kStack = "stack=";
constexpr size_t kFixedArguments = 4;

[[noreturn]] void refuse() {
  std::string usage = "usage: gridlock-compile [--bytecode|--ir|--llvm] KERNEL X Y Z [cpu=NAME] [stack=BYTES]";
  for (const Switch& each : kSwitches) usage.append(" [").append(each.word).append("]");
  throw InputError(usage + " < PTX");
}

}  // namespace

std::vector<std::string> to_arguments(const Variant& variant) {
  const auto [x, y, z] = variant.block_size;
  std::vector<std::string> arguments{variant.kernel, std::to_string(x), std::to_string(y), std::to_string(z)};
  for (const auto& [word, field] : kSwitches) {
    if (variant.*field != Variant().*field) arguments.emplace_back(word);
  }
  if (!variant.cpu.empty()) arguments.push_back(std::string(kCpu) + variant.cpu);
  if (variant.stack_limit != 0) arguments.push_back(std::string(kStack) + std::to_string(variant.stack_limit));
  return arguments;
}

Variant from_arguments(std::span<const std::string> arguments) {
  if (arguments.size() < kFixedArguments) refuse();
  const auto number = [](const std::string& text) { return static_cast<uint32_t>(std::stoul(text)); };
  Variant variant{.kernel = arguments[0],
                  .block_size = {number(arguments[1]), number(arguments[2]), number(arguments[3])}};
  for (const std::string& word : arguments.subspan(kFixedArguments)) {
    if (word.starts_with(kCpu)) {
      variant.cpu = word.substr(kCpu.size());
    } else if (word.starts_with(kStack)) {
      variant.stack_limit = number(word.substr(kStack.size()));
    } else {
      const Switch* known = std::ranges::find(kSwitches, word, &Switch::word);
      if (known == std::end(kSwitches)) refuse();
      variant.*known->field = !(Variant().*known->field);
    }
  }
  return variant;
}

}  // namespace gridlock::abi
