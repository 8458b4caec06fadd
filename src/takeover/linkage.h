#pragma once

#include <string>
#include <string_view>

#include "binary/elf.h"

namespace gridlock::takeover {

// How a host binary gets its CUDA runtime.
enum class Linkage {
  kNoneOrShared,
  kStatic,
  kStripped,   // static, without the symbols that say where its entry points are
  kIsRuntime,  // NVIDIA's shared runtime itself, which a program may open by its path
};

Linkage linkage_of(const binary::Elf& elf);

// The cause and the fix.
std::string explain_stripped(std::string_view program);

}  // namespace gridlock::takeover
