#include "api/common/launch.h"

#include <utility>

namespace gridlock::api {
namespace {

// A stub's own address says nothing: the launch is where its configuration was pushed.
const void* launch_site(const void* return_address) {
  const void* pushed_at = std::exchange(this_thread().launch_site, nullptr);
  return pushed_at != nullptr ? pushed_at : return_address;
}

}  // namespace

GRIDLOCK_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  this_thread().configurations.push_back({grid, block, shared_bytes, stream, __builtin_return_address(0)});
  return 0;
}

GRIDLOCK_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                       cudaStream_t* stream) {
  ThreadState& thread = this_thread();
  if (thread.configurations.empty()) return thread.last_error = cudaErrorMissingConfiguration;
  const LaunchConfiguration& top = thread.configurations.back();
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  thread.launch_site = top.site;
  thread.configurations.pop_back();
  return cudaSuccess;
}

extern "C" {

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return runtime_call([&](Call& call) { launch(call, {grid, block, shared_bytes, stream}, function, arguments); },
                      "cudaLaunchKernel", launch_site(__builtin_return_address(0)));
}

__attribute__((visibility("default"), alias("cudaLaunchKernel"))) decltype(cudaLaunchKernel) __cudaLaunchKernel;

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
  return runtime_call(
      [&](Call& call) { launch(call, {grid, block, shared_bytes, stream, &cooperative, 1}, function, arguments); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return runtime_call([&](Call& call) { launch(call, required(config), function, arguments); });
}

}  // extern "C"
}  // namespace gridlock::api
