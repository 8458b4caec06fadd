// Typed accesses, for services.
#pragma once

#include <span>

#include "abi/service.h"

namespace gridlock::services {

// At generic addresses, aligned as the type is.
template <class T>
T read(abi::WarpCall& call, unsigned lane, uint64_t address, abi::Access access = {}) {
  T value;
  call.read(lane, access, address, std::as_writable_bytes(std::span(&value, 1)), alignof(T));
  return value;
}

template <class T>
void write(abi::WarpCall& call, unsigned lane, uint64_t address, const T& value, abi::Access access = {}) {
  call.write(lane, access, address, std::as_bytes(std::span(&value, 1)), alignof(T));
}

}  // namespace gridlock::services
