// What all bulk copies share. Their first operands are the destination (for a tensor, its image in shared memory), the
// mbarrier to signal, and the blocks to multicast to. Addresses are generic.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "abi/service.h"
#include "abi/service_variants.h"

namespace gridlock::services {

// Zeros. Ends the kernel unless `size` is a multiple of `unit` that could lie in shared memory.
std::vector<std::byte> bulk_buffer(abi::WarpCall& call, unsigned lane, uint64_t size, size_t unit);

// Writes `data`, or applies the form's reduction with it.
void write_or_reduce(abi::WarpCall& call, unsigned lane, abi::BulkCopy form, uint64_t to,
                     std::span<const std::byte> data, size_t alignment);

// Does that at operand 0 in each block that is to receive it, and signals the mbarriers there.
void deliver(abi::WarpCall& call, unsigned lane, std::span<const std::byte> data, size_t alignment);
// The same for `bytes` that `write` puts in place, given where they start.
void deliver(abi::WarpCall& call, unsigned lane, size_t bytes, const std::function<void(uint64_t to)>& write);

}  // namespace gridlock::services
