// Starting the driver, and what it says about a device.
#include "api/common/devices.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace gridlock::api {
namespace {

cudaDeviceProp properties_at(Call& call, CUdevice device) {
  return properties_of(call.context.gpu(), call.device(device));
}

}  // namespace

extern "C" {

// Any call of the runtime starts the driver.
CUresult cuInit(unsigned flags) {
  const cudaError_t last_error = this_thread().last_error;
  const cudaError_t status = fault_proof_call([&](Call&) { require_flags(flags, 0); });
  this_thread().last_error = last_error;
  return static_cast<CUresult>(status);
}

CUresult cuDriverGetVersion(int* version) { return static_cast<CUresult>(cudaDriverGetVersion(version)); }

CUresult cuDeviceGet(CUdevice* device, int number) {
  return fault_proof_driver_call([&](Call& call) { required(device) = call.device(number); });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return fault_proof_driver_call([&](Call& call) {
    require(name != nullptr && length > 0);
    copy_text(properties_at(call, device).name, std::span(name, length));
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return fault_proof_driver_call([&](Call& call) { required(uuid) = properties_at(call, device).uuid; });
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return fault_proof_driver_call([&](Call& call) { required(bytes) = properties_at(call, device).totalGlobalMem; });
}

CUresult cuDeviceTotalMem(unsigned* bytes, CUdevice device) {
  return fault_proof_driver_call([&](Call& call) {
    required(bytes) =
        std::min<size_t>(properties_at(call, device).totalGlobalMem, std::numeric_limits<unsigned>::max());
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return fault_proof_driver_call([&](Call& call) {
    const cudaDeviceProp properties = properties_at(call, device);
    required(major) = properties.major;
    required(minor) = properties.minor;
  });
}

// Only MPS has it.
CUresult cuDeviceGetExecAffinitySupport(int* supported, CUexecAffinityType type, CUdevice device) {
  return fault_proof_driver_call([&](Call& call) {
    static_cast<void>(call.device(device));
    require(type == CU_EXEC_AFFINITY_TYPE_SM_COUNT);
    required(supported) = 0;
  });
}

// As with no profiler attached.
GRIDLOCK_EXPORT CUresult cuProfilerStart() {
  return driver_call([](Call& call) { static_cast<void>(call.current()); });
}

GRIDLOCK_EXPORT CUresult cuProfilerStop() {
  return driver_call([](Call& call) { static_cast<void>(call.current()); });
}

}  // extern "C"
}  // namespace gridlock::api
