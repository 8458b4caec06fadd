#pragma once

#include "abi/texture.h"
#include "services/access.h"

namespace gridlock::services {

// The texture or surface that a lane names. Lanes mostly agree, so the last one is kept.
class TextureObject {
 public:
  explicit TextureObject(abi::WarpCall& call) : call_(call) {}

  const abi::Texture& select(unsigned lane) {
    lane_ = lane;
    const uint64_t address = call_.values[abi::kObject][lane];
    if (address == address_ && address != 0) return texture_;
    if (address != 0) texture_ = read<abi::Texture>(call_, lane, address);
    if (address == 0 || texture_.signature != abi::Texture::kSignature) {
      call_.fault(lane, abi::Fault::kIllegalAddress, "uses a texture or surface object that was never created");
    }
    address_ = address;
    base_ = read<abi::Image>(call_, lane, address + abi::image_offset(0));
    return texture_;
  }

  [[nodiscard]] const abi::Texture& texture() const { return texture_; }
  [[nodiscard]] abi::Image image(unsigned level = 0) const {
    return level == 0 ? base_ : read<abi::Image>(call_, lane_, address_ + abi::image_offset(level));
  }

 private:
  abi::WarpCall& call_;
  unsigned lane_ = 0;
  uint64_t address_ = 0;
  abi::Texture texture_;
  abi::Image base_;
};

}  // namespace gridlock::services
