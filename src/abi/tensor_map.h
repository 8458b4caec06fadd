// The 128 bytes of a CUtensorMap. Programs treat them as opaque, so the layout is gridlock's own.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace gridlock::abi {

inline constexpr unsigned kMaxTensorRank = 5;

// Numbered as tensormap.replace numbers them, which is not as the driver API does.
enum class TensorElement : uint32_t {
  kU8,
  kU16,
  kU32,
  kS32,
  kU64,
  kS64,
  kF16,
  kF32,
  kF32Ftz,
  kF64,
  kBf16,
  kTf32,
  kTf32Ftz,
};

// Throws Unsupported for the packed types of less than a byte.
unsigned bytes(TensorElement element);

// Each field holds what tensormap.replace would put there. Dimension 0 is the innermost.
struct TensorMap {
  uint64_t address = 0;
  std::array<uint64_t, kMaxTensorRank - 1> strides{};  // of dimensions 1 and up, in bytes
  std::array<uint32_t, kMaxTensorRank> sizes{};
  std::array<uint32_t, kMaxTensorRank> box{};
  std::array<uint32_t, kMaxTensorRank> steps{};
  uint32_t last_dimension = 0;
  TensorElement element = TensorElement::kU8;
  uint32_t interleave = 0;
  uint32_t swizzle = 0;  // 0: none; else within spans of 16 << swizzle bytes
  uint32_t swizzle_atomicity = 0;
  uint32_t fills_with_nan = 0;
  uint32_t is_im2col = 0;

  // An im2col map's box is channels by pixels. The rest of it holds how far the pixels' bounds lie from the edges.
  struct Margins {
    int16_t lower;
    int16_t upper;
  };
  [[nodiscard]] Margins margins(unsigned dimension) const { return std::bit_cast<Margins>(box[dimension + 1]); }
};
static_assert(sizeof(TensorMap) == 128);

// The arguments of cuTensorMapEncodeTiled, with its enumerations as their numbers.
struct TiledTensor {
  unsigned data_type = 0;
  unsigned rank = 0;
  uint64_t address = 0;
  const uint64_t* sizes = nullptr;
  const uint64_t* strides = nullptr;
  const uint32_t* box = nullptr;
  const uint32_t* steps = nullptr;
  unsigned interleave = 0;
  unsigned swizzle = 0;
  unsigned fill = 0;
};

// Nothing if CUDA refuses these arguments. Throws Unsupported for a layout that gridlock cannot copy.
std::optional<TensorMap> encode_tensor_map(const TiledTensor& tensor);

// The same for cuTensorMapEncodeIm2col. The tensor's box is the channels and the pixels of one copy.
std::optional<TensorMap> encode_im2col_map(TiledTensor tensor, const int* lower_corner, const int* upper_corner);

}  // namespace gridlock::abi
