#include "api/copies.h"

#include "api/arrays.h"
#include "api/registry.h"
#include "device/command.h"

namespace gridlock::api {
namespace {

using device::Form;

device::Copy rows_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       cudaMemcpyKind kind) {
  require(width <= to_pitch && width <= from_pitch, Refusal::kInvalidPitch);
  return directed({{to_address(to), to_pitch}, {to_address(from), from_pitch}, {width, height}}, kind);
}

device::Extent to_extent(cudaExtent extent) { return {extent.width, extent.height, extent.depth}; }

device::Place place_in(const cudaPitchedPtr& memory, cudaPos position, cudaExtent extent) {
  require(extent.depth <= 1 || position.y + extent.height <= memory.ysize);
  const size_t slice_pitch = memory.pitch * memory.ysize;
  return {to_address(memory.ptr) + position.z * slice_pitch + position.y * memory.pitch + position.x, memory.pitch,
          slice_pitch};
}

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

void* inside_symbol(Call& call, const void* symbol, size_t bytes, size_t offset) {
  const device::Range variable = variable_at(call, symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  return to_pointer(variable.address + offset);
}

device::Fill byte_fill(device::Place place, device::Extent extent, int value) {
  require(extent.height <= 1 || extent.width <= place.row_pitch);
  return {place, extent, static_cast<uint8_t>(value)};
}

device::Fill box_fill(const cudaPitchedPtr& memory, cudaExtent extent, int value) {
  return byte_fill(place_in(memory, {}, extent), to_extent(extent), value);
}

// A peer copy does not block the host, but comes after the default-stream work of the devices involved.
void between_devices(Call& call, const device::Copy& copy, int to_device, int from_device) {
  const device::StreamRef stream = call.stream(nullptr);
  const auto other_streams = {call.context.device(to_device).legacy_stream,
                              call.context.device(from_device).legacy_stream};
  for (const device::StreamRef& other : other_streams) call.context.order_after(stream, other);
  now(call, copy);
  for (const device::StreamRef& other : other_streams) call.context.order_after(other, stream);
}

}  // namespace

// Pointers say where they lie, so a direction only adds a check.
device::Copy directed(device::Copy copy, cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, Refusal::kInvalidDirection);
  copy.to.on_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  copy.from.on_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  return copy;
}

void now(Call& call, device::Command transfer) {
  device::submit(call.context, call.stream(nullptr), std::move(transfer), Form::kSynchronous);
}

void in_stream(Call& call, cudaStream_t stream, device::Command transfer) {
  device::submit(call.context, call.stream(stream), std::move(transfer), Form::kAsynchronous);
}

device::Copy linear_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return rows_copy(to, bytes, from, bytes, bytes, 1, kind);
}

device::Copy box_copy(const cudaMemcpy3DParms& box) {
  // With an array on either side, the width counts its elements.
  device::Extent extent = to_extent(box.extent);
  if (cudaArray_t either = box.srcArray != nullptr ? box.srcArray : box.dstArray)
    extent.width *= array_at(either)->format.bytes();
  const auto place = [&](cudaArray_t handle, const cudaPitchedPtr& memory, cudaPos at) {
    require(handle == nullptr || memory.ptr == nullptr);
    if (handle == nullptr) return place_in(memory, at, box.extent);
    const auto array = array_at(handle);
    return array->place(at.x * array->format.bytes(), at.y, at.z, extent);
  };
  return directed({place(box.dstArray, box.dstPtr, box.dstPos), place(box.srcArray, box.srcPtr, box.srcPos), extent},
                  box.kind);
}

device::Copy copy_to_symbol(Call& call, const void* symbol, const void* from, size_t bytes, size_t offset,
                            cudaMemcpyKind kind) {
  require(kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyHostToHost, Refusal::kInvalidDirection);
  return linear_copy(inside_symbol(call, symbol, bytes, offset), from, bytes, kind);
}

device::Copy copy_from_symbol(Call& call, void* to, const void* symbol, size_t bytes, size_t offset,
                              cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToDevice && kind != cudaMemcpyHostToHost, Refusal::kInvalidDirection);
  return linear_copy(to, inside_symbol(call, symbol, bytes, offset), bytes, kind);
}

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
