// Allocating memory of every kind.
#pragma once

#include "api/call.h"

namespace gridlock::api {

uint64_t allocate(Call& call, memory::Kind kind, size_t bytes, unsigned flags = 0);
uint64_t allocate_managed(Call& call, size_t bytes, unsigned flags);

struct Rows {
  uint64_t address;
  size_t pitch;
};
Rows allocate_rows(Call& call, size_t width, size_t height, size_t depth);

void release(Call& call, void* pointer, std::initializer_list<memory::Kind> kinds);

}  // namespace gridlock::api
