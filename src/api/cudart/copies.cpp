#include "api/common/copies.h"

namespace gridlock::api {
namespace {

device::Copy peer_copy(Call& call, device::Copy copy, int to_device, int from_device) {
  static_cast<void>(call.device(to_device));
  static_cast<void>(call.device(from_device));
  return copy;
}

device::Copy peer_box_copy(Call& call, const cudaMemcpy3DPeerParms& box) {
  return peer_copy(call,
                   box_copy({box.srcArray, box.srcPos, box.srcPtr, box.dstArray, box.dstPos, box.dstPtr, box.extent,
                             cudaMemcpyDeviceToDevice}),
                   box.dstDevice, box.srcDevice);
}

device::Fill byte_fill(device::Place place, device::Extent extent, int value) {
  require(extent.height <= 1 || extent.width <= place.row_pitch);
  return {place, extent, static_cast<uint8_t>(value)};
}

device::Fill box_fill(const cudaPitchedPtr& memory, cudaExtent extent, int value) {
  return byte_fill(place_in(memory, {}, extent), to_extent(extent), value);
}

void between_devices(Call& call, const device::Copy& copy, int to_device, int from_device) {
  const Contexts& contexts = call.runtime.contexts;
  between_contexts(call, copy, *contexts.primary(call.device(to_device)), *contexts.primary(call.device(from_device)));
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) { now(call, linear_copy(to, from, bytes, kind)); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call([&](Call& call) { in_stream(call, stream, linear_copy(to, from, bytes, kind)); });
}

// The attributes are hints, or ask for less ordering than every copy has here.
cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* bytes, size_t count,
                                 cudaMemcpyAttributes* attributes, size_t* attribute_starts, size_t attribute_count,
                                 cudaStream_t stream) {
  return runtime_call([&](Call& call) {
    require(to != nullptr && from != nullptr && bytes != nullptr && attributes != nullptr &&
            attribute_starts != nullptr);
    require(attribute_count > 0 && attribute_count <= count);
    for (size_t i = 0; i < count; ++i)
      in_stream(call, stream, linear_copy(to[i], from[i], bytes[i], cudaMemcpyDefault));
  });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) { now(call, rows_copy(to, to_pitch, from, from_pitch, width, height, kind)); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call(
      [&](Call& call) { in_stream(call, stream, rows_copy(to, to_pitch, from, from_pitch, width, height, kind)); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* box) {
  return runtime_call([&](Call& call) { now(call, box_copy(required(box))); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* box, cudaStream_t stream) {
  return runtime_call([&](Call& call) { in_stream(call, stream, box_copy(required(box))); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return runtime_call([&](Call& call) {
    between_devices(call, linear_copy(to, from, bytes, cudaMemcpyDeviceToDevice), to_device, from_device);
  });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return runtime_call([&](Call& call) {
    in_stream(call, stream,
              peer_copy(call, linear_copy(to, from, bytes, cudaMemcpyDeviceToDevice), to_device, from_device));
  });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* box) {
  return runtime_call([&](Call& call) {
    const device::Copy copy = peer_box_copy(call, required(box));
    between_devices(call, copy, box->dstDevice, box->srcDevice);
  });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* box, cudaStream_t stream) {
  return runtime_call([&](Call& call) { in_stream(call, stream, peer_box_copy(call, required(box))); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) { now(call, copy_to_symbol(call, symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call(
      [&](Call& call) { in_stream(call, stream, copy_to_symbol(call, symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) { now(call, copy_from_symbol(call, to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return runtime_call(
      [&](Call& call) { in_stream(call, stream, copy_from_symbol(call, to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return runtime_call([&](Call& call) { now(call, byte_fill({to_address(to)}, {bytes}, value)); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return runtime_call([&](Call& call) { in_stream(call, stream, byte_fill({to_address(to)}, {bytes}, value)); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return runtime_call([&](Call& call) { now(call, byte_fill({to_address(to), pitch}, {width, height}, value)); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return runtime_call(
      [&](Call& call) { in_stream(call, stream, byte_fill({to_address(to), pitch}, {width, height}, value)); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return runtime_call([&](Call& call) { now(call, box_fill(to, extent, value)); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return runtime_call([&](Call& call) { in_stream(call, stream, box_fill(to, extent, value)); });
}

}  // extern "C"
}  // namespace gridlock::api
