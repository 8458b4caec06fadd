#pragma once

#include <cstdint>

#include "ptx/program.h"

namespace gridlock::ptx {

// What is left of a kernel whose source is all under an #if for another architecture.
enum class Stub : uint8_t {
  kNone,
  kEmpty,
  kComplains,  // it only prints, asserts or traps
};

Stub stub_of(const Program& program, const Function& kernel);

}  // namespace gridlock::ptx
