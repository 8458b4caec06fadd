#include "api/launch.h"

#include <span>
#include <utility>

#include "api/registry.h"
#include "device/command.h"

namespace gridlock::api {
namespace {

void launch(Call& call, const cudaLaunchConfig_t& config, const void* function, void** arguments) {
  device::KernelLaunch request = to_launch(call, config, function);
  request.parameters = request.kernel->pack(arguments);
  const device::StreamRef stream = call.stream(config.stream);
  require(stream->device == call.device(), Refusal::kInvalidHandle);
  device::submit(call.context, stream, std::move(request));
}

// A stub's own address says nothing: the launch is where its configuration was pushed.
const void* launch_site(const void* return_address) {
  const void* pushed_at = std::exchange(this_thread().launch_site, nullptr);
  return pushed_at != nullptr ? pushed_at : return_address;
}

}  // namespace

device::KernelLaunch to_launch(Call& call, const cudaLaunchConfig_t& config, const void* function) {
  device::KernelLaunch request{.kernel = &kernel_at(call, function),
                               .shape = {.grid = to_dim3(config.gridDim), .block = to_dim3(config.blockDim)},
                               .dynamic_shared = config.dynamicSmemBytes};
  require(config.attrs != nullptr || config.numAttrs == 0);
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    apply(request, attribute.id, attribute.val);
  }
  return request;
}

void apply(device::KernelLaunch& launch, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  switch (id) {
    case cudaLaunchAttributeCooperative:
      launch.shape.cooperative = value.cooperative != 0;
      return;
    case cudaLaunchAttributeClusterDimension:
      launch.shape.cluster = Dim3{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      return;
    case cudaLaunchAttributePriority:
      launch.priority = value.priority;
      return;
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      launch.carveout = static_cast<int>(value.sharedMemCarveout);
      require(*launch.carveout >= gpu::kDefaultCarveout && *launch.carveout <= 100);
      return;
    // Each of these allows something and promises nothing. A programmatic launch may start early, for one, or in turn.
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeSynchronizationPolicy:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributePreferredClusterDimension:
    case cudaLaunchAttributeNvlinkUtilCentricScheduling:
      return;
    case cudaLaunchAttributeProgrammaticEvent:
      throw Unsupported("cudaLaunchAttributeProgrammaticEvent is not implemented");
    case cudaLaunchAttributeLaunchCompletionEvent:
      throw Unsupported("cudaLaunchAttributeLaunchCompletionEvent is not implemented");
    case cudaLaunchAttributeDeviceUpdatableKernelNode:
      throw Unsupported("cudaLaunchAttributeDeviceUpdatableKernelNode is not implemented");
  }
  throw device::Refused(Refusal::kInvalidValue);
}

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
