#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/source_line.h"

namespace gridlock::binary {

// "exchange(int*)" for "_Z8exchangePi". Any other name is returned as it is.
std::string demangle(std::string_view symbol);

// A place in the program's host code.
struct HostPlace {
  SourceLine where;      // empty without host debug information (-g)
  std::string function;  // its bare name; empty if unknown

  // "exchange.cu:31", else "main", else "an unknown place".
  [[nodiscard]] std::string text() const;
};

// The first of these return addresses, innermost first, that is in the user's own code: not in gridlock, the toolkit's
// headers or a launch stub. Takes milliseconds, so call it only for a finding.
HostPlace host_place(std::span<const void* const> return_addresses);

inline HostPlace host_place(const void* return_address) { return host_place(std::span(&return_address, 1)); }

// This thread's return addresses, for `host_place`. Takes about a microsecond a frame.
std::vector<const void*> call_stack();

}  // namespace gridlock::binary
