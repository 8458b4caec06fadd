// The runtime's ways to describe a copy, as the core's one way.
#pragma once

#include "api/call.h"
#include "device/transfer.h"

namespace gridlock::api {

device::Copy linear_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
device::Copy box_copy(const cudaMemcpy3DParms& parameters);
device::Copy copy_to_symbol(Call& call, const void* symbol, const void* from, size_t bytes, size_t offset,
                            cudaMemcpyKind kind);
device::Copy copy_from_symbol(Call& call, void* to, const void* symbol, size_t bytes, size_t offset,
                              cudaMemcpyKind kind);

}  // namespace gridlock::api
