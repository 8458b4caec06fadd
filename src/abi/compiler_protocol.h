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

// KERNEL X Y Z, and then what differs from the default.
std::vector<std::string> to_arguments(const Variant& variant);
// Throws InputError.
Variant from_arguments(std::span<const std::string> arguments);

}  // namespace gridlock::abi
