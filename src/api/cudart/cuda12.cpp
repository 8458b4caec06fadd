// The functions whose arguments differ in CUDA 12. Each cuda12_NAME is exported as NAME@libcudart.so.12; every other
// name of that library leads straight to CUDA 13's function. See list_exports.py.
#include "api/cudart/cuda12.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "api/call.h"
#include "gpu/attributes.h"

namespace gridlock::api {
namespace {

constexpr int kVersion = 12090;
constexpr size_t kPropertiesBytes = 1032;
constexpr size_t kResourceBytes = offsetof(cudaResourceDesc, res) + sizeof cudaResourceDesc{}.res.pitch2D;

// CUDA 13 dropped these from cudaDeviceProp. Each is an int, which stood before a field that remains.
struct DroppedProperty {
  size_t before;
  cudaDeviceAttr attribute;
};
constexpr DroppedProperty kDropped[] = {
    {offsetof(cudaDeviceProp, totalConstMem), cudaDevAttrClockRate},
    {offsetof(cudaDeviceProp, multiProcessorCount), cudaDevAttrGpuOverlap},
    {offsetof(cudaDeviceProp, integrated), cudaDevAttrKernelExecTimeout},
    {offsetof(cudaDeviceProp, maxTexture1D), cudaDevAttrComputeMode},
    {offsetof(cudaDeviceProp, maxTexture2D), cudaDevAttrMaxTexture1DLinearWidth},
    {offsetof(cudaDeviceProp, memoryBusWidth), cudaDevAttrMemoryClockRate},
    {offsetof(cudaDeviceProp, pageableMemoryAccess), cudaDevAttrSingleToDoublePrecisionPerfRatio},
    {offsetof(cudaDeviceProp, sharedMemPerBlockOptin), cudaDevAttrReserved96},  // a launch over several devices
};
// That left padding before these.
constexpr size_t kPadded[] = {offsetof(cudaDeviceProp, totalConstMem),
                              offsetof(cudaDeviceProp, sharedMemPerMultiprocessor)};

std::vector<int> old_layout(const gpu::Gpu& gpu, const cudaDeviceProp& properties) {
  std::vector<int> words;
  for (size_t offset = 0; offset < offsetof(cudaDeviceProp, deviceNumaConfig); offset += sizeof(int)) {
    if (std::ranges::count(kPadded, offset) > 0) words.pop_back();
    const DroppedProperty* dropped = std::ranges::find(kDropped, offset, &DroppedProperty::before);
    if (dropped != std::end(kDropped)) words.push_back(gpu::attribute(gpu, dropped->attribute).value_or(0));
    std::memcpy(&words.emplace_back(), reinterpret_cast<const char*>(&properties) + offset, sizeof(int));
  }
  words.resize(kPropertiesBytes / sizeof(int));
  return words;
}

cudaMemLocation location_of(int device) {
  return device == cudaCpuDeviceId ? cudaMemLocation{cudaMemLocationTypeHost, 0}
                                   : cudaMemLocation{cudaMemLocationTypeDevice, device};
}

// For a result whose structure has only grown.
template <class Result>
cudaError_t shortened(void* old, size_t bytes, auto ask) {
  Result result{};
  const cudaError_t status = ask(old != nullptr ? &result : nullptr);
  if (status == cudaSuccess) std::memcpy(old, &result, bytes);
  return status;
}

}  // namespace

extern "C" {

cudaError_t cuda12_cudaRuntimeGetVersion(int* version) {
  const cudaError_t status = cudaRuntimeGetVersion(version);
  store_if_wanted(version, kVersion);
  return status;
}

cudaError_t cuda12_cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                           cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPointByVersion(name, function, kVersion, flags, result);
}

cudaError_t cuda12_cudaGetDeviceProperties_v2(void* old, int device) {
  cudaDeviceProp properties{};
  const cudaError_t status = cudaGetDeviceProperties(old != nullptr ? &properties : nullptr, device);
  if (status != cudaSuccess) return status;
  return fault_proof_call(
      [&](Call& call) { std::memcpy(old, old_layout(call.context.gpu(), properties).data(), kPropertiesBytes); });
}

cudaError_t cuda12_cudaPointerGetAttributes(void* old, const void* pointer) {
  return shortened<cudaPointerAttributes>(old, offsetof(cudaPointerAttributes, reserved),
                                          [&](auto* result) { return cudaPointerGetAttributes(result, pointer); });
}

cudaError_t cuda12_cudaGetTextureObjectResourceDesc(void* old, cudaTextureObject_t object) {
  return shortened<cudaResourceDesc>(old, kResourceBytes,
                                     [&](auto* result) { return cudaGetTextureObjectResourceDesc(result, object); });
}

cudaError_t cuda12_cudaGetSurfaceObjectResourceDesc(void* old, cudaSurfaceObject_t object) {
  return shortened<cudaResourceDesc>(old, kResourceBytes,
                                     [&](auto* result) { return cudaGetSurfaceObjectResourceDesc(result, object); });
}

cudaError_t cuda12_cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(pointer, bytes, advice, location_of(device));
}

cudaError_t cuda12_cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device, cudaStream_t stream) {
  return cudaMemPrefetchAsync(pointer, bytes, location_of(device), 0, stream);
}

cudaError_t cuda12_cudaMemcpyBatchAsync(void** to, void** from, size_t* bytes, size_t count,
                                        cudaMemcpyAttributes* attributes, size_t* starts, size_t attribute_count,
                                        size_t* failed, cudaStream_t stream) {
  store_if_wanted(failed, SIZE_MAX);
  return cudaMemcpyBatchAsync(to, from, bytes, count, attributes, starts, attribute_count, stream);
}

// These have gained data on a graph's edges.

cudaError_t cuda12_cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, nullptr, count, parameters);
}

cudaError_t cuda12_cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                            size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

cudaError_t cuda12_cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                               const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}

cudaError_t cuda12_cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}

cudaError_t cuda12_cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}

cudaError_t cuda12_cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}

cudaError_t cuda12_cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                            unsigned long long* id) {
  return cudaStreamGetCaptureInfo(stream, status, id, nullptr, nullptr, nullptr, nullptr);
}

cudaError_t cuda12_cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                               unsigned long long* id, cudaGraph_t* graph,
                                               const cudaGraphNode_t** frontier, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, frontier, nullptr, count);
}

cudaError_t cuda12_cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes, size_t count,
                                                       unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags);
}

}  // extern "C"
}  // namespace gridlock::api
