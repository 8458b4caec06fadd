// Copies between a box of a tensor in global memory and its dense, perhaps swizzled, image in shared memory.
// The operands are those of every bulk copy, then the tensor map's address and the coordinates of the box.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "abi/tensor_map.h"
#include "services/bulk_copy.h"
#include "services/family.h"
#include "support/error.h"
#include "support/numbers.h"

namespace gridlock::services {
namespace {

using abi::Atomic;
using abi::TensorElement;
using abi::TensorMap;
using abi::WarpCall;

constexpr size_t kMapOperand = 3;
constexpr size_t kMapAlignment = 64;
constexpr size_t kImageAlignment = 128;
constexpr size_t kPieceBytes = 16;
constexpr uint32_t kLargestBox = 256;

// One lane's box.
class Box {
 public:
  Box(WarpCall& call, unsigned lane) {
    call.read(lane, {}, call.values[kMapOperand][lane], std::as_writable_bytes(std::span(&map_, 1)), kMapAlignment);
    const unsigned rank = abi::from_variant<abi::BulkCopy>(call.variant).dimensions;
    if (!describes_tensor(rank)) {
      call.fault(lane, abi::Fault::kIllegalInstruction,
                 fmt::format("copies with a tensor map that does not describe a tensor of {} dimensions", rank));
    }
    element_bytes_ = bytes(map_.element);
    require_supported_layout();
    for (unsigned dimension = 0; dimension < rank; ++dimension) {
      corner_[dimension] = static_cast<int32_t>(call.values[kMapOperand + 1 + dimension][lane]);
      if (dimension != 0) rows_ *= count_along(dimension);
    }
  }

  [[nodiscard]] const TensorMap& map() const { return map_; }
  [[nodiscard]] unsigned element_bytes() const { return element_bytes_; }
  [[nodiscard]] uint64_t image_bytes() const { return rows_ * row_bytes(); }

  // Calls `visit` with the global address, and the part of `image`, of each row's stretch that lies inside the tensor.
  void for_each_stretch(std::span<std::byte> image, auto visit) const {
    const int64_t first = std::max<int64_t>(corner_[0], 0);
    const int64_t end = std::min<int64_t>(corner_[0] + map_.box[0], map_.sizes[0]);
    for (uint64_t row = 0; row < rows_ && first < end; ++row) {
      if (const std::optional<uint64_t> start = address_of_row(row)) {
        visit(*start + first * element_bytes_,
              image.subspan(row * row_bytes() + (first - corner_[0]) * element_bytes_, (end - first) * element_bytes_));
      }
    }
  }

  // Its own inverse. The pattern follows from the address in shared memory, not from the row.
  void swizzle(std::span<std::byte> image, uint64_t address) const {
    for (size_t offset = 0; offset < image.size() && map_.swizzle != 0; offset += kPieceBytes) {
      const size_t partner = offset ^ (((address + offset) / kImageAlignment & low_bits(map_.swizzle)) * kPieceBytes);
      if (partner > offset) std::ranges::swap_ranges(image.subspan(offset, kPieceBytes), image.subspan(partner));
    }
  }

 private:
  [[nodiscard]] bool describes_tensor(unsigned rank) const {
    const auto is_extent = [](uint32_t extent) { return extent >= 1 && extent <= kLargestBox; };
    return map_.last_dimension == rank - 1 && std::ranges::all_of(std::span(map_.box).first(rank), is_extent) &&
           std::ranges::all_of(std::span(map_.steps).first(rank), is_extent);
  }

  void require_supported_layout() const {
    if (map_.interleave != 0 || map_.swizzle_atomicity != 0 || map_.swizzle > 3) {
      throw Unsupported("a tensor map that is interleaved, or that swizzles in one of the ways of sm_100");
    }
    if (map_.swizzle != 0 && row_bytes() != kPieceBytes << map_.swizzle) {
      throw Unsupported("a tensor map whose box is not as wide as its swizzle");
    }
  }

  [[nodiscard]] uint64_t row_bytes() const { return map_.box[0] * element_bytes_; }
  [[nodiscard]] uint32_t count_along(unsigned dimension) const {
    return divide_up(map_.box[dimension], map_.steps[dimension]);
  }

  [[nodiscard]] std::optional<uint64_t> address_of_row(uint64_t row) const {
    uint64_t address = map_.address;
    for (unsigned dimension = 1; dimension <= map_.last_dimension; ++dimension) {
      const int64_t coordinate = corner_[dimension] + row % count_along(dimension) * map_.steps[dimension];
      if (coordinate < 0 || coordinate >= map_.sizes[dimension]) return std::nullopt;
      address += coordinate * map_.strides[dimension - 1];
      row /= count_along(dimension);
    }
    return address;
  }

  TensorMap map_;
  unsigned element_bytes_ = 0;
  std::array<int64_t, abi::kMaxTensorRank> corner_{};
  uint64_t rows_ = 1;
};

// Repeated, these two bytes are a NaN of every float type.
void fill_with_nan(std::span<std::byte> image) {
  for (size_t offset = 0; offset < image.size(); ++offset) image[offset] = std::byte(offset % 2 == 0 ? 0xf7 : 0x7f);
}

// To nearest even, leaving infinities and NaNs as they are.
void round_to_tf32(std::span<std::byte> floats) {
  for (size_t offset = 0; offset < floats.size(); offset += sizeof(uint32_t)) {
    uint32_t bits = 0;
    std::memcpy(&bits, &floats[offset], sizeof bits);
    if ((bits >> 23 & 0xff) != 0xff) bits = (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
    std::memcpy(&floats[offset], &bits, sizeof bits);
  }
}

void load_box(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const Box box(call, lane);
    std::vector<std::byte> image = bulk_buffer(call, lane, box.image_bytes(), kPieceBytes);
    if (box.map().fills_with_nan != 0) fill_with_nan(image);
    box.for_each_stretch(image, [&](uint64_t address, std::span<std::byte> stretch) {
      call.read(lane, {}, address, stretch, box.element_bytes());
      if (box.map().element >= TensorElement::kTf32) round_to_tf32(stretch);
    });
    box.swizzle(image, call.values[0][lane]);
    deliver(call, lane, image, kImageAlignment);
  }
}

// The instruction names the operation as if on unsigned numbers, since only the map knows the type.
Atomic for_element(Atomic operation, TensorElement element) {
  using enum TensorElement;
  const auto choose = [&](Atomic on_signed, Atomic on_float, Atomic on_bfloat) {
    if (element == kS32 || element == kS64) return on_signed;
    return element == kBf16 ? on_bfloat : element >= kF16 ? on_float : operation;
  };
  if (operation == Atomic::kAdd) return choose(Atomic::kAdd, Atomic::kFloatAdd, Atomic::kBfloatAdd);
  if (operation == Atomic::kMinUnsigned) return choose(Atomic::kMinSigned, Atomic::kFloatMin, Atomic::kBfloatMin);
  if (operation == Atomic::kMaxUnsigned) return choose(Atomic::kMaxSigned, Atomic::kFloatMax, Atomic::kBfloatMax);
  return operation;
}

void store_box(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const Box box(call, lane);
    std::vector<std::byte> image = bulk_buffer(call, lane, box.image_bytes(), kPieceBytes);
    call.read(lane, {}, call.values[0][lane], image, kImageAlignment);
    box.swizzle(image, call.values[0][lane]);
    auto form = abi::from_variant<abi::BulkCopy>(call.variant);
    form.reduction = for_element(form.reduction, box.map().element);
    form.element_bytes = box.element_bytes();
    if (form.reduction != Atomic::kExchange && form.element_bytes == 1) {
      call.fault(lane, abi::Fault::kIllegalInstruction, "reduces into a tensor of bytes");
    }
    box.for_each_stretch(image, [&](uint64_t address, std::span<std::byte> stretch) {
      write_or_reduce(call, lane, form, address, stretch, box.element_bytes());
    });
  }
}

constexpr NamedService kServices[] = {{"copy.from_tensor", load_box}, {"copy.to_tensor", store_box}};

}  // namespace

Family tensor_copy_services() { return kServices; }

}  // namespace gridlock::services
