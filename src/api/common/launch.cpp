#include "api/common/launch.h"

#include <span>
#include <utility>

#include "api/common/registry.h"
#include "device/command.h"
#include "device/module.h"
#include "support/numbers.h"

namespace gridlock::api {
namespace {

std::span<const std::byte> buffer_in(void** extra) {
  const std::byte* start = nullptr;
  const size_t* bytes = nullptr;
  for (; to_address(*extra) != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
    if (to_address(*extra) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
      start = static_cast<const std::byte*>(extra[1]);
    } else {
      require(to_address(*extra) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
      bytes = static_cast<const size_t*>(extra[1]);
    }
  }
  return start != nullptr ? std::span(start, required(bytes)) : std::span<const std::byte>();
}

}  // namespace

device::KernelLaunch to_launch(Call& call, const cudaLaunchConfig_t& config, const void* function) {
  device::KernelLaunch request{.kernel = &kernel_at(call, function),
                               .shape = {.grid = to_dim3(config.gridDim), .block = to_dim3(config.blockDim)},
                               .dynamic_shared = config.dynamicSmemBytes,
                               .partition = call.stream(config.stream)->partition};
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

std::vector<std::byte> parameters_of(const device::Kernel& kernel, void** arguments, void** extra) {
  if (extra == nullptr) return kernel.pack(arguments);
  require(arguments == nullptr);
  const std::span<const std::byte> buffer = buffer_in(extra);
  const size_t bytes = kernel.function().parameter_bytes;
  require(!buffer.empty() || bytes == 0);
  // A structure that holds the parameters may end in padding.
  require(buffer.size() <= round_up(bytes, alignof(std::max_align_t)), Refusal::kOutOfResources);
  std::vector<std::byte> parameters(buffer.begin(), buffer.end());
  parameters.resize(bytes);
  return parameters;
}

void launch(Call& call, const cudaLaunchConfig_t& config, const void* function, void** arguments, void** extra) {
  device::KernelLaunch request = to_launch(call, config, function);
  request.parameters = parameters_of(*request.kernel, arguments, extra);
  const device::StreamRef stream = call.stream(config.stream);
  // The driver launches a library's kernel in the context of the stream.
  require(call.api == Api::kDriver || stream->tenant == call.tenant(), Refusal::kInvalidHandle);
  require(request.kernel->module().owner.value_or(stream->tenant) == stream->tenant, Refusal::kInvalidHandle);
  device::submit(call.context, stream, std::move(request));
}

}  // namespace gridlock::api
