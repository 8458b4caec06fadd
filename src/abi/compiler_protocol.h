// How the compiler process is called: the variant in its arguments, the PTX modules on standard input with a NUL
// between them, and a shared object on standard output, or with --bytecode that.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "abi/kernel_image.h"
#include "support/error.h"

namespace gridlock::abi {

// Exit statuses that come with a message for the user on standard error.
inline constexpr int kCompilerUnsupported = 122;
inline constexpr int kCompilerBadInput = 125;

inline std::vector<std::string> to_arguments(const Variant& variant) {
  const auto [x, y, z] = variant.block_size;
  return {variant.kernel,
          std::to_string(x),
          std::to_string(y),
          std::to_string(z),
          variant.analysed ? "analysed" : "unanalysed",
          variant.observed ? "observed" : "unobserved",
          variant.cpu,
          variant.preemptible ? "preemptible" : "unbroken",
          variant.counted ? "counted" : "uncounted"};
}

inline Variant from_arguments(std::span<const std::string> arguments) {
  if (arguments.size() != to_arguments({}).size()) {
    throw InputError(
        "usage: gridlock-compile [--bytecode|--ir|--llvm] KERNEL X Y Z analysed|unanalysed observed|unobserved CPU "
        "preemptible|unbroken counted|uncounted < PTX");
  }
  const auto number = [&](size_t index) { return static_cast<uint32_t>(std::stoul(arguments[index])); };
  return {.kernel = arguments[0],
          .block_size = {number(1), number(2), number(3)},
          .analysed = arguments[4] == "analysed",
          .observed = arguments[5] == "observed",
          .cpu = arguments[6],
          .preemptible = arguments[7] == "preemptible",
          .counted = arguments[8] == "counted"};
}

}  // namespace gridlock::abi
