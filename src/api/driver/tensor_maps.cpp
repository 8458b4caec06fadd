// Descriptors for bulk tensor copies.
#include "abi/tensor_map.h"
#include "api/call.h"

namespace gridlock::api {
namespace {

constexpr uint64_t kTensorMapAlignment = 64;
constexpr uint64_t kTensorAlignment = 16;

abi::TensorMap& map_in(CUtensorMap* opaque) {
  require(opaque != nullptr && to_address(opaque) % kTensorMapAlignment == 0);
  return *reinterpret_cast<abi::TensorMap*>(opaque);
}

void store(CUtensorMap* opaque, const std::optional<abi::TensorMap>& encoded) {
  require(encoded.has_value());
  map_in(opaque) = *encoded;
}

}  // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*hint*/, CUtensorMapFloatOOBfill fill) {
  return fault_proof_driver_call([&](Call&) {
    store(map, abi::encode_tensor_map(
                   {type, rank, to_address(address), sizes, strides, box, steps, interleave, swizzle, fill}));
  });
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                 const cuuint64_t* sizes, const cuuint64_t* strides, const int* lower_corner,
                                 const int* upper_corner, cuuint32_t channels, cuuint32_t pixels,
                                 const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion /*hint*/, CUtensorMapFloatOOBfill fill) {
  return fault_proof_driver_call([&](Call&) {
    const uint32_t box[] = {channels, pixels};
    store(map, abi::encode_im2col_map(
                   {type, rank, to_address(address), sizes, strides, box, steps, interleave, swizzle, fill},
                   lower_corner, upper_corner));
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  return fault_proof_driver_call([&](Call&) {
    require(to_address(address) % kTensorAlignment == 0);
    map_in(map).address = to_address(address);
  });
}

}  // extern "C"
}  // namespace gridlock::api
