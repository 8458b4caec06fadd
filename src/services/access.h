// Typed accesses, for services.
#pragma once

#include <cstring>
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

// For many small reads near one address in global or shared memory.
class Reader {
 public:
  Reader(abi::WarpCall& call, abi::Space space, uint64_t near)
      : call_(call), space_(space), view_(call.view(space, near)) {}

  template <size_t Bytes>
  void read(unsigned lane, uint64_t address, std::span<std::byte, Bytes> into, size_t alignment) const {
    const uint64_t offset = address - view_.address;
    if (offset < view_.bytes.size() && Bytes <= view_.bytes.size() - offset && address % alignment == 0) {
      std::memcpy(into.data(), &view_.bytes[offset], Bytes);
    } else {
      call_.read(lane, {space_}, address, into, alignment);
    }
  }

 private:
  abi::WarpCall& call_;
  abi::Space space_;
  abi::WarpCall::View view_;
};

}  // namespace gridlock::services
