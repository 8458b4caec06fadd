#pragma once

#include <string>
#include <vector>

#include "binary/elf.h"

namespace gridlock::binary {

// The PTX that a cubin built with -lineinfo or -G carries: one module for each object linked into it. The cubin keeps
// the text without its .loc lines, so they are put back from its line tables.
std::vector<std::string> embedded_ptx(const Elf& cubin);

}  // namespace gridlock::binary
