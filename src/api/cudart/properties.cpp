// What a device says about itself.
#include <fmt/format.h>

#include <cstdio>
#include <cstring>

#include "api/common/devices.h"
#include "gpu/attributes.h"
#include "gpu/identity.h"

namespace gridlock::api {
namespace {

cudaError_t store_version(int* version) {
  store_if_wanted(version, CUDART_VERSION);
  return version != nullptr ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace

extern "C" {

cudaError_t cudaDriverGetVersion(int* version) { return store_version(version); }
cudaError_t cudaRuntimeGetVersion(int* version) { return store_version(version); }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return fault_proof_call(
      [&](Call& call) { required(value) = attribute_of(call.context.gpu(), call.device(device), attribute); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return fault_proof_call(
      [&](Call& call) { required(properties) = properties_of(call.context.gpu(), call.device(device)); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return runtime_call([&](Call& call) {
    store_if_wanted(least, 0);
    store_if_wanted(greatest, gpu::greatest_priority(call.context.gpu()));
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  return fault_proof_call([&](Call& call) {
    require(text != nullptr && length > 0);
    copy_text(gpu::pci_address(call.context.gpu(), call.device(device)).text(), std::span(text, length));
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return fault_proof_call([&](Call& call) {
    require(text != nullptr);
    for (unsigned index = 0; index < call.context.options().devices; ++index) {
      if (!gpu::pci_address(call.context.gpu(), index).is_named_by(text)) continue;
      required(device) = index;
      return;
    }
    throw device::Refused(Refusal::kInvalidDevice);
  });
}

}  // extern "C"
}  // namespace gridlock::api
