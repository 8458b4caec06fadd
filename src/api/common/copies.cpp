#include "api/common/copies.h"

#include "api/common/arrays.h"
#include "api/common/registry.h"

namespace gridlock::api {
namespace {

using device::Form;

void* inside_symbol(Call& call, const void* symbol, size_t bytes, size_t offset) {
  const device::Range variable = variable_at(call, symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  return to_pointer(variable.address + offset);
}

}  // namespace

device::Extent to_extent(cudaExtent extent) { return {extent.width, extent.height, extent.depth}; }

device::Place place_in(const cudaPitchedPtr& memory, cudaPos position, cudaExtent extent) {
  require(extent.depth <= 1 || position.y + extent.height <= memory.ysize);
  const size_t slice_pitch = memory.pitch * memory.ysize;
  return {to_address(memory.ptr) + position.z * slice_pitch + position.y * memory.pitch + position.x, memory.pitch,
          slice_pitch};
}

// Pointers say where they lie, so a direction only adds a check.
device::Copy directed(device::Copy copy, cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, Refusal::kInvalidDirection);
  copy.to.on_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  copy.from.on_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  return copy;
}

device::Copy rows_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       cudaMemcpyKind kind) {
  require(width <= to_pitch && width <= from_pitch, Refusal::kInvalidPitch);
  return directed({{to_address(to), to_pitch}, {to_address(from), from_pitch}, {width, height}}, kind);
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

void now(Call& call, device::Command transfer) {
  device::submit(call.context, call.stream(nullptr), std::move(transfer), Form::kSynchronous);
}

void in_stream(Call& call, cudaStream_t stream, device::Command transfer) {
  device::submit(call.context, call.stream(stream), std::move(transfer), Form::kAsynchronous);
}

void between_contexts(Call& call, const device::Copy& copy, const CudaContext& to, const CudaContext& from) {
  const device::StreamRef stream = call.stream(nullptr);
  for (const CudaContext* other : {&to, &from}) call.context.order_after(stream, other->legacy_stream);
  now(call, copy);
  for (const CudaContext* other : {&to, &from}) call.context.order_after(other->legacy_stream, stream);
}

}  // namespace gridlock::api
