// The functions of the driver API that a program can get through the runtime.
#include <cuda.h>

#include <string>

#include "abi/tensor_map.h"
#include "api/call.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

constexpr uint64_t kTensorMapAlignment = 64;
constexpr uint64_t kTensorAlignment = 16;

// The two APIs give these calls' errors the same numbers. Only the runtime's own calls set its last error.
CUresult driver_call(Body body, const char* name) {
  const cudaError_t last_error = this_thread().last_error;
  const cudaError_t status = fault_proof_call(body, name);
  this_thread().last_error = last_error;
  return static_cast<CUresult>(status);
}

abi::TensorMap& map_in(CUtensorMap* opaque) {
  require(opaque != nullptr && to_address(opaque) % kTensorMapAlignment == 0);
  return *reinterpret_cast<abi::TensorMap*>(opaque);
}

CUresult encode_tiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                      const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                      const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                      CUtensorMapL2promotion /*hint*/, CUtensorMapFloatOOBfill fill) {
  const auto encode = [&](Call&) {
    const std::optional<abi::TensorMap> encoded = abi::encode_tensor_map(
        {type, rank, to_address(address), sizes, strides, box, steps, interleave, swizzle, fill});
    require(encoded.has_value());
    map_in(map) = *encoded;
  };
  return driver_call(encode, "cuTensorMapEncodeTiled");
}

CUresult replace_address(CUtensorMap* map, void* address) {
  const auto replace = [&](Call&) {
    require(to_address(address) % kTensorAlignment == 0);
    map_in(map).address = to_address(address);
  };
  return driver_call(replace, "cuTensorMapReplaceAddress");
}

void find(const char* name, void** function, cudaDriverEntryPointQueryResult* result) {
  const std::string wanted = &required(name);
  required(function) = nullptr;
  store_if_wanted(result, cudaDriverEntryPointSymbolNotFound);
  if (wanted == "cuTensorMapEncodeTiled") {
    *function = reinterpret_cast<void*>(encode_tiled);
  } else if (wanted == "cuTensorMapReplaceAddress") {
    *function = reinterpret_cast<void*>(replace_address);
  } else {
    throw Unsupported("the driver function " + wanted + " is not implemented");
  }
  store_if_wanted(result, cudaDriverEntryPointSuccess);
}

}  // namespace

extern "C" {

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* result) {
  return runtime_call([&](Call&) { find(name, function, result); });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* result) {
  return runtime_call([&](Call&) { find(name, function, result); });
}

}  // extern "C"
}  // namespace gridlock::api
