// Everything that gridlock does with a user's file before it runs any of it. Each function may get any bytes at all: it
// must return, having read them or refused them with InputError or Unsupported.
#pragma once

#include <string_view>

namespace gridlock::fuzz {

// Each returns whether the input was taken.
bool read_ptx(std::string_view bytes);
bool read_fatbin(std::string_view bytes);
// A host binary or a cubin, with its line tables.
bool read_elf(std::string_view bytes);

}  // namespace gridlock::fuzz
