// Copies and memsets. One with nothing before it in its stream is done by the caller, at once.
#pragma once

#include <cstdint>

#include "device/context.h"

namespace gridlock::device {

struct Extent {
  uint64_t width = 0;  // in bytes
  uint64_t height = 1;
  uint64_t depth = 1;

  [[nodiscard]] bool empty() const { return width == 0 || height == 0 || depth == 0; }
};

// Where a box of rows lies, in device or host memory. A pitch matters only if there is a second row, or slice.
struct Place {
  uint64_t address = 0;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  bool on_device = false;  // the program says so, and is refused if this is pageable memory
};

struct Copy {
  Place to;
  Place from;
  Extent extent;
};

struct Fill {
  Place to;
  Extent extent;
  uint32_t value = 0;
  unsigned value_bytes = 1;  // 1, 2 or 4
};

// Which form of the call the program used. Whether the host really waits depends on the memory too, as in CUDA.
enum class Form : uint8_t {
  kSynchronous,
  kAsynchronous,
  kGraphNode,  // never waits, and reads pageable memory only when its turn comes
};

// Each refuses what `copy` or `fill` would.
void check(Context& context, const Copy& request);
void check(Context& context, const Fill& request);

void copy(Context& context, const StreamRef& stream, const Copy& request, Form form);
void fill(Context& context, const StreamRef& stream, const Fill& request, Form form);

}  // namespace gridlock::device
