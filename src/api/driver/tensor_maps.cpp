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

}  // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*hint*/, CUtensorMapFloatOOBfill fill) {
  return fault_proof_driver_call([&](Call&) {
    const std::optional<abi::TensorMap> encoded = abi::encode_tensor_map(
        {type, rank, to_address(address), sizes, strides, box, steps, interleave, swizzle, fill});
    require(encoded.has_value());
    map_in(map) = *encoded;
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
