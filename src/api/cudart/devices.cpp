// Choosing a device, and its flags, limits and peers.
#include "api/common/devices.h"

namespace gridlock::api {
namespace {

device::Limit to_limit(cudaLimit limit) {
  // clang-format off
  switch (limit) {
    case cudaLimitStackSize:                    return device::Limit::kStackBytes;
    case cudaLimitPrintfFifoSize:               return device::Limit::kPrintfBytes;
    case cudaLimitMallocHeapSize:               return device::Limit::kHeapBytes;
    case cudaLimitDevRuntimePendingLaunchCount: return device::Limit::kPendingLaunches;
    case cudaLimitMaxL2FetchGranularity:        return device::Limit::kL2FetchBytes;
    case cudaLimitPersistingL2CacheSize:        return device::Limit::kPersistingL2Bytes;
    default:                                    throw device::Refused(Refusal::kUnsupportedLimit);
  }
  // clang-format on
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  store_if_wanted(count, 0);
  return fault_proof_call([&](Call& call) { required(count) = call.context.options().devices; });
}

cudaError_t cudaGetDevice(int* device) {
  return fault_proof_call([&](Call& call) { required(device) = call.device(); });
}

cudaError_t cudaSetDevice(int device) {
  return fault_proof_call([&](Call& call) {
    call.thread.device = call.device(device);
    const ContextRef& primary = call.runtime.contexts.primary(device);
    call.runtime.contexts.retain_for_runtime(*primary);
    call.thread.make_current(primary);
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return fault_proof_call([&](Call& call) {
    require_flags(flags, cudaInitDeviceFlagsAreValid);
    const unsigned index = call.device(device);
    call.runtime.contexts.retain_for_runtime(*call.runtime.contexts.primary(index));
    if (flags != 0) set_flags(call, index, device_flags);
  });
}

// The devices are alike, so the first is as good as any.
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return fault_proof_call([&](Call&) {
    require(wanted != nullptr);
    required(device) = 0;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return runtime_call([&](Call& call) { set_flags(call, call.tenant(), flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return runtime_call([&](Call& call) { required(flags) = cudaDeviceMapHost | flags_of(call, call.tenant()); });
}

cudaError_t cudaDeviceSynchronize() {
  return runtime_call([](Call& call) { synchronize(call, *call.current()); });
}

cudaError_t cudaDeviceReset() {
  return fault_proof_call([](Call& call) {
    CudaContext& primary = *call.runtime.contexts.primary(call.device());
    call.runtime.reset(primary.tenant);
    primary.active = false;
    call.thread.last_error = cudaSuccess;
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return runtime_call([&](Call& call) { device::set_limit(call.context, call.tenant(), to_limit(limit), value); });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return runtime_call(
      [&](Call& call) { required(value) = device::get_limit(call.context, call.tenant(), to_limit(limit)); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) {
  return runtime_call([&](Call& call) {
    require(config <= cudaFuncCachePreferEqual);
    with_state(call, call.tenant(), [&](auto& state) { state.cache_config = config; });
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return runtime_call([&](Call& call) {
    required(config) = with_state(call, call.tenant(), [](auto& state) { return cudaFuncCache(state.cache_config); });
  });
}

// As on every GPU but Kepler, banks are four bytes wide whatever the program prefers.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) {
  return runtime_call([&](Call&) { require(config <= cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return runtime_call([&](Call&) { required(config) = cudaSharedMemBankSizeFourByte; });
}

// No cache line persists here.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return runtime_call([](Call&) {});
}

// As with no profiler attached.
GRIDLOCK_EXPORT cudaError_t cudaProfilerStart() {
  return runtime_call([](Call&) {});
}

GRIDLOCK_EXPORT cudaError_t cudaProfilerStop() {
  return runtime_call([](Call&) {});
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return fault_proof_call([&](Call& call) { required(can) = can_reach(call, device, peer) ? 1 : 0; });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int device, int peer) {
  return fault_proof_call([&](Call& call) {
    require(call.device(device) != call.device(peer), Refusal::kInvalidDevice);
    require(attribute >= cudaDevP2PAttrPerformanceRank && attribute <= cudaDevP2PAttrOnlyPartialNativeAtomicSupported);
    const bool is_support =
        attribute != cudaDevP2PAttrPerformanceRank && attribute != cudaDevP2PAttrOnlyPartialNativeAtomicSupported;
    required(value) = is_support && can_reach(call, device, peer) ? 1 : 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return runtime_call([&](Call& call) { enable_peer_access(call, peer, flags); });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return runtime_call([&](Call& call) { disable_peer_access(call, peer); });
}

}  // extern "C"
}  // namespace gridlock::api
