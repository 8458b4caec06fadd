#include "abi/tensor_map.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace gridlock::abi {
namespace {

using testing::ElementsAre;

constexpr uint64_t kSizes[] = {100, uint64_t{1} << 32};
constexpr uint64_t kStrides[] = {208};
constexpr uint32_t kBox[] = {32, 8};
constexpr uint32_t kSteps[] = {1, 2};
constexpr unsigned kBfloat16 = 9;
constexpr TiledTensor kTensor{kBfloat16, 2, 0x1000, kSizes, kStrides, kBox, kSteps, 0, 2, 1};

TEST(TensorMap, HoldsWhatTheDriverWasGiven) {
  const TensorMap map = encode_tensor_map(kTensor).value();
  EXPECT_EQ(map.element, TensorElement::kBf16);
  EXPECT_EQ(map.last_dimension, 1);
  EXPECT_EQ(map.strides[0], 208);
  EXPECT_THAT(map.sizes, ElementsAre(100, 0xffffffff, 0, 0, 0));
  EXPECT_THAT(map.steps, ElementsAre(1, 2, 0, 0, 0));
}

TEST(TensorMap, RefusesWhatCudaRefuses) {
  const auto changed = [](auto field, auto value) {
    TiledTensor tensor = kTensor;
    tensor.*field = value;
    return encode_tensor_map(tensor);
  };
  EXPECT_FALSE(changed(&TiledTensor::address, 0x1008));
  EXPECT_FALSE(changed(&TiledTensor::rank, 6));
  EXPECT_FALSE(changed(&TiledTensor::swizzle, 1));       // narrower than a row
  EXPECT_FALSE(changed(&TiledTensor::data_type, 1));     // integers have no NaN to fill with
  EXPECT_FALSE(changed(&TiledTensor::strides, kSizes));  // not a multiple of 16
  EXPECT_FALSE(changed(&TiledTensor::steps, kBox));      // above 8
  EXPECT_THROW(changed(&TiledTensor::interleave, 1), Unsupported);
}

}  // namespace
}  // namespace gridlock::abi
