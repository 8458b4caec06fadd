// The driver's functions, for a program that links only the runtime.
#include "api/call.h"
#include "api/driver/lookup.h"

namespace gridlock::api {
namespace {

void find(Call& call, const char* name, void** function, unsigned version, unsigned long long flags,
          cudaDriverEntryPointQueryResult* result) {
  require(flags <= cudaEnablePerThreadDefaultStream);
  const bool per_thread =
      flags == cudaEnableDefault ? call.per_thread_stream : flags == cudaEnablePerThreadDefaultStream;
  CUdriverProcAddressQueryResult found{};
  require(find_driver_function(name, function, version, per_thread, &found) == CUDA_SUCCESS);
  store_if_wanted(result, static_cast<cudaDriverEntryPointQueryResult>(found));
}

}  // namespace

extern "C" {

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  return runtime_call([&](Call& call) { find(call, name, function, CUDART_VERSION, flags, result); });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* result) {
  return runtime_call([&](Call& call) { find(call, name, function, version, flags, result); });
}

}  // extern "C"
}  // namespace gridlock::api
