// libFuzzer's entry, for the one reader that GRIDLOCK_READER names.
#include <cstddef>
#include <cstdint>

#include "fuzz/readers.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gridlock::fuzz::GRIDLOCK_READER({reinterpret_cast<const char*>(data), size});
  return 0;
}
