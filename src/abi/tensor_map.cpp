#include "abi/tensor_map.h"

#include <algorithm>
#include <limits>

#include "support/error.h"

namespace gridlock::abi {
namespace {

using enum TensorElement;

// By CUtensorMapDataType. Three packed types follow.
constexpr TensorElement kElements[] = {kU8,  kU16, kU32,  kS32,    kU64,  kS64,    kF16,
                                       kF32, kF64, kBf16, kF32Ftz, kTf32, kTf32Ftz};
constexpr unsigned kDataTypes = std::size(kElements) + 3;
constexpr unsigned kInterleaves = 3;
constexpr unsigned kPlainSwizzles = 4;
constexpr unsigned kSwizzles = 7;
constexpr unsigned kAlignment = 16;
constexpr unsigned kMostPixels = 1024;

bool is_well_formed(const TiledTensor& tensor) {
  const bool has_arrays = tensor.sizes && tensor.box && tensor.steps && (tensor.strides || tensor.rank == 1);
  return has_arrays && tensor.rank >= 1 && tensor.rank <= kMaxTensorRank && tensor.data_type < kDataTypes &&
         tensor.interleave < kInterleaves && tensor.swizzle < kSwizzles && tensor.fill <= 1 &&
         tensor.address % kAlignment == 0;
}

bool is_valid_dimension(const TiledTensor& tensor, unsigned dimension) {
  const auto within = [](uint64_t value, uint64_t most) { return value >= 1 && value <= most; };
  const uint64_t stride = dimension == 0 ? 0 : tensor.strides[dimension - 1];
  return within(tensor.sizes[dimension], uint64_t{1} << 32) && within(tensor.box[dimension], 256) &&
         within(tensor.steps[dimension], 8) && stride % kAlignment == 0 && stride < uint64_t{1} << 40;
}

}  // namespace

unsigned bytes(TensorElement element) {
  constexpr unsigned kBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  if (element > kTf32Ftz) throw Unsupported("a tensor map with elements of less than a byte");
  return kBytes[static_cast<size_t>(element)];
}

std::optional<TensorMap> encode_tensor_map(const TiledTensor& tensor) {
  if (!is_well_formed(tensor)) return std::nullopt;
  if (tensor.interleave != 0) throw Unsupported("a tensor map with an interleaved layout");
  if (tensor.swizzle >= kPlainSwizzles) throw Unsupported("a tensor map that swizzles pieces of more than 16 bytes");
  const bool is_packed = tensor.data_type >= std::size(kElements);
  TensorMap map{.address = tensor.address,
                .last_dimension = tensor.rank - 1,
                .element = is_packed ? TensorElement{tensor.data_type} : kElements[tensor.data_type],
                .swizzle = tensor.swizzle,
                .fills_with_nan = tensor.fill};

  const uint64_t row_bytes = uint64_t{tensor.box[0]} * bytes(map.element);
  if (row_bytes % kAlignment != 0 || (map.swizzle != 0 && row_bytes > kAlignment << map.swizzle)) return std::nullopt;
  if (map.fills_with_nan != 0 && map.element < kF16) return std::nullopt;
  for (unsigned dimension = 0; dimension < tensor.rank; ++dimension) {
    if (!is_valid_dimension(tensor, dimension)) return std::nullopt;
    // Coordinates are signed, so none can tell 2^32 from one less.
    map.sizes[dimension] = std::min<uint64_t>(tensor.sizes[dimension], std::numeric_limits<uint32_t>::max());
    map.box[dimension] = tensor.box[dimension];
    map.steps[dimension] = tensor.steps[dimension];
    if (dimension != 0) map.strides[dimension - 1] = tensor.strides[dimension - 1];
  }
  return map;
}

std::optional<TensorMap> encode_im2col_map(TiledTensor tensor, const int* lower_corner, const int* upper_corner) {
  const uint32_t pixels = tensor.box[1];
  const std::array<uint32_t, kMaxTensorRank> channels_alone{tensor.box[0], 1, 1, 1, 1};
  tensor.box = channels_alone.data();
  std::optional<TensorMap> map = encode_tensor_map(tensor);
  if (!map || tensor.rank < 3 || pixels < 1 || pixels > kMostPixels || !lower_corner || !upper_corner)
    return std::nullopt;
  map->is_im2col = 1;
  map->box[1] = pixels;
  const int limit = 1 << (16 / (tensor.rank - 2) - 1);  // the dimensions share 16 bits
  for (unsigned dimension = 1; dimension + 1 < tensor.rank; ++dimension) {
    const int lower = lower_corner[dimension - 1];
    const int upper = upper_corner[dimension - 1];
    if (std::min(lower, upper) < -limit || std::max(lower, upper) >= limit ||
        lower >= int64_t{map->sizes[dimension]} + upper)
      return std::nullopt;
    map->box[dimension + 1] = std::bit_cast<uint32_t>(TensorMap::Margins(lower, upper));
  }
  return map;
}

}  // namespace gridlock::abi
