// The APIs' ways to describe a copy, as the core's one way.
#pragma once

#include "api/call.h"
#include "device/command.h"

namespace gridlock::api {

device::Extent to_extent(cudaExtent extent);
device::Place place_in(const cudaPitchedPtr& memory, cudaPos position, cudaExtent extent);

device::Copy directed(device::Copy copy, cudaMemcpyKind kind);
device::Copy rows_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       cudaMemcpyKind kind);
device::Copy linear_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
device::Copy box_copy(const cudaMemcpy3DParms& parameters);
device::Copy copy_to_symbol(Call& call, const void* symbol, const void* from, size_t bytes, size_t offset,
                            cudaMemcpyKind kind);
device::Copy copy_from_symbol(Call& call, void* to, const void* symbol, size_t bytes, size_t offset,
                              cudaMemcpyKind kind);

// A peer copy does not block the host, but comes after the default-stream work of the contexts involved.
void between_contexts(Call& call, const device::Copy& copy, const CudaContext& to, const CudaContext& from);

// The synchronous and the asynchronous form of a copy or a memset.
void now(Call& call, device::Command transfer);
void in_stream(Call& call, cudaStream_t stream, device::Command transfer);

}  // namespace gridlock::api
