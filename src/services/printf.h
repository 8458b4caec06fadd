#pragma once

#include <string>

#include "abi/service.h"

namespace gridlock::services {

// The text that ends in a NUL at a generic address.
std::string read_string(abi::WarpCall& call, unsigned lane, uint64_t address, size_t longest = std::string::npos);

// format, address of the arguments -> how many arguments were used, or -1 for a null format
void print_formatted(abi::WarpCall& call);

}  // namespace gridlock::services
