// The compilers that a program runs itself still do the work, but are told to keep the PTX.
#pragma once

#include <span>
#include <string_view>

#include "binary/elf.h"
#include "takeover/loaded_object.h"

namespace gridlock::takeover {

// NVRTC or nvJitLink.
bool is_compiler_library(std::string_view path);
// Wraps the entry points that take options. Throws std::runtime_error.
void wrap_compiler_library(const LoadedObject& library, const binary::Elf& elf);

// If this process is ptxas and would drop the PTX, starts it again so that it does not.
void restart_if_assembler(std::span<char*> arguments, char** environment);

}  // namespace gridlock::takeover
