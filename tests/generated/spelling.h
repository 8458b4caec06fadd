#pragma once

#include <string>
#include <vector>

#include "generated/program.h"

namespace gridlock::generated {

// The kernel `run(words, table)`. Its global words start as zeros, and are followed by one that it may scribble on.
struct Spelled {
  std::string ptx;
  std::vector<uint32_t> table;
};

Spelled spell(const Program& program);

}  // namespace gridlock::generated
