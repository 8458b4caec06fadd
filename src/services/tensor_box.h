// The part of a tensor that one lane copies, and where its bytes lie. The operands are those of every bulk copy, then
// the tensor map's address, the coordinates of the box and, for im2col, the offsets.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "abi/service.h"
#include "abi/service_variants.h"
#include "abi/tensor_map.h"
#include "support/error.h"
#include "support/numbers.h"

namespace gridlock::services {

inline constexpr size_t kMapOperand = 3;
inline constexpr size_t kMapAlignment = 64;
inline constexpr size_t kImageAlignment = 128;
inline constexpr size_t kPieceBytes = 16;
inline constexpr uint32_t kLargestBox = 256;

class Box {
 public:
  Box(abi::WarpCall& call, unsigned lane) {
    call.read(lane, {}, call.values[kMapOperand][lane], std::as_writable_bytes(std::span(&map_, 1)), kMapAlignment);
    const auto form = abi::from_variant<abi::BulkCopy>(call.variant);
    const unsigned rank = form.dimensions;
    if (!describes_tensor(rank) || form.im2col != is_im2col()) {
      call.fault(lane, abi::Fault::kIllegalInstruction,
                 fmt::format("copies with a tensor map that does not describe {} tensor of {} dimensions",
                             form.im2col ? "an im2col" : "a tiled", rank));
    }
    element_bytes_ = bytes(map_.element);
    require_supported_layout();
    for (unsigned dimension = 0; dimension < rank; ++dimension) {
      corner_[dimension] = static_cast<int32_t>(call.values[kMapOperand + 1 + dimension][lane]);
      if (dimension != 0 && !is_im2col()) rows_ *= count_along(dimension);
    }
    if (!is_im2col()) return;
    rows_ = map_.box[1];
    for (unsigned dimension = 1; dimension + 1 < rank; ++dimension) {
      offsets_[dimension] = call.values[kMapOperand + rank + dimension][lane];
      if (corner_[dimension] < map_.margins(dimension).lower || corner_[dimension] >= end_of_pixels(dimension))
        call.fault(lane, abi::Fault::kIllegalInstruction, "starts an im2col copy outside the map's bounding box");
    }
  }

  [[nodiscard]] const abi::TensorMap& map() const { return map_; }
  [[nodiscard]] unsigned element_bytes() const { return element_bytes_; }
  [[nodiscard]] uint64_t image_bytes() const { return rows_ * row_bytes(); }

  // Calls `visit` with the global address, and the part of `image`, of each row's stretch that lies inside the tensor.
  void for_each_stretch(std::span<std::byte> image, auto visit) const {
    const int64_t first = std::max<int64_t>(corner_[0], 0);
    const int64_t end = std::min<int64_t>(corner_[0] + map_.box[0], map_.sizes[0]);
    Coordinates at = corner_;
    for (uint64_t row = 0; row < rows_ && first < end; ++row, advance(at)) {
      if (const std::optional<uint64_t> start = address_of_row(at)) {
        visit(*start + first * element_bytes_,
              image.subspan(row * row_bytes() + (first - corner_[0]) * element_bytes_, (end - first) * element_bytes_));
      }
    }
  }

  // Rows that are narrower than their swizzle leave gaps in shared memory.
  [[nodiscard]] bool has_gaps() const { return map_.swizzle != 0 && row_bytes() < kPieceBytes << map_.swizzle; }

  // For an image with gaps that starts at `address`: calls `visit` with the place of each piece, and its alignment.
  void for_each_piece(std::span<std::byte> image, uint64_t address, auto visit) const {
    for (size_t offset = 0; offset < image.size(); offset += kPieceBytes) {
      const uint64_t plain = address + offset / row_bytes() * (kPieceBytes << map_.swizzle) + offset % row_bytes();
      visit(swizzled(plain), image.subspan(offset, kPieceBytes),
            address % kImageAlignment == 0 ? kPieceBytes : kImageAlignment);
    }
  }

  // For an image without. It is its own inverse.
  void swizzle(std::span<std::byte> image, uint64_t address) const {
    address -= address % kImageAlignment;
    for (size_t offset = 0; offset < image.size() && map_.swizzle != 0; offset += kPieceBytes) {
      const size_t partner = swizzled(address + offset) - address;
      if (partner > offset) std::ranges::swap_ranges(image.subspan(offset, kPieceBytes), image.subspan(partner));
    }
  }

 private:
  using Coordinates = std::array<int64_t, abi::kMaxTensorRank>;

  // The pattern follows from the address in shared memory, not from the row.
  [[nodiscard]] uint64_t swizzled(uint64_t address) const {
    return address ^ (address / kImageAlignment & low_bits(map_.swizzle)) * kPieceBytes;
  }

  [[nodiscard]] bool is_im2col() const { return map_.is_im2col != 0; }

  [[nodiscard]] bool describes_tensor(unsigned rank) const {
    const auto is_extent = [](uint32_t extent) { return extent >= 1 && extent <= kLargestBox; };
    return map_.last_dimension == rank - 1 &&
           std::ranges::all_of(std::span(map_.box).first(is_im2col() ? 1 : rank), is_extent) &&
           std::ranges::all_of(std::span(map_.steps).first(rank), is_extent);
  }

  void require_supported_layout() const {
    if (map_.interleave != 0 || map_.swizzle_atomicity != 0 || map_.swizzle > 3) {
      throw Unsupported("a tensor map that is interleaved, or that swizzles in one of the ways of sm_100");
    }
    if (map_.swizzle != 0 && (row_bytes() > kPieceBytes << map_.swizzle || row_bytes() % kPieceBytes != 0)) {
      throw Unsupported("a tensor map whose box does not fit its swizzle");
    }
  }

  [[nodiscard]] uint64_t row_bytes() const { return map_.box[0] * element_bytes_; }
  [[nodiscard]] uint32_t count_along(unsigned dimension) const {
    return divide_up(map_.box[dimension], map_.steps[dimension]);
  }

  [[nodiscard]] int64_t end_of_pixels(unsigned dimension) const {
    return int64_t{map_.sizes[dimension]} + map_.margins(dimension).upper;
  }

  // A tile's rows fill its box. Pixels run on through the bounding box, and from one image to the next.
  void advance(Coordinates& at) const {
    for (unsigned dimension = 1; dimension <= map_.last_dimension; ++dimension) {
      at[dimension] += map_.steps[dimension];
      if (dimension == map_.last_dimension ||
          at[dimension] < (is_im2col() ? end_of_pixels(dimension) : corner_[dimension] + map_.box[dimension]))
        return;
      at[dimension] = is_im2col() ? map_.margins(dimension).lower : corner_[dimension];
    }
  }

  [[nodiscard]] std::optional<uint64_t> address_of_row(const Coordinates& at) const {
    uint64_t address = map_.address;
    for (unsigned dimension = 1; dimension <= map_.last_dimension; ++dimension) {
      const int64_t coordinate = at[dimension] + offsets_[dimension];
      if (coordinate < 0 || coordinate >= map_.sizes[dimension]) return std::nullopt;
      address += coordinate * map_.strides[dimension - 1];
    }
    return address;
  }

  abi::TensorMap map_;
  unsigned element_bytes_ = 0;
  Coordinates corner_{};
  Coordinates offsets_{};
  uint64_t rows_ = 1;
};

}  // namespace gridlock::services
