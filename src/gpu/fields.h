// The one list of a GPU's fields. The catalogue's columns, a GPU file's keys and the JSON listing all follow it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "gpu/gpu.h"

namespace gridlock::gpu {

struct Field {
  std::string_view key;
  // The possible values of a number, or of each number in a list.
  uint64_t least = 1;
  uint64_t most = uint64_t{1} << 30;
  std::string_view note;  // a comment in GPU files
};

inline constexpr uint32_t kMaxSms = 4096;

// Calls `visit(field, member)` for each. `gpu` may be const.
void visit_gpu_fields(auto& gpu, auto&& visit) {
  visit(Field{"id"}, gpu.id);
  visit(Field{"name"}, gpu.name);
  visit(Field{.key = "cc", .note = "compute capability; after changing it, delete or adapt the table below"},
        gpu.arch.cc);
  visit(Field{.key = "kind", .note = "card, integrated or mig"}, gpu.kind);
  visit(Field{"sms", 1, kMaxSms}, gpu.sms);
  visit(Field{"memory_bytes", 1, uint64_t{1} << 46}, gpu.memory_bytes);
  visit(Field{"clock_mhz", 1, 100'000}, gpu.clock_mhz);
  visit(Field{"bandwidth_gb_s", 1, 100'000}, gpu.bandwidth_gb_s);
  visit(Field{"memory_bus_bits", 32}, gpu.memory_bus_bits);
  visit(Field{"l2_bytes", 0}, gpu.l2_bytes);
  visit(Field{"sm_groups", 1, kMaxSms, "for clusters; an even split unless these add up to sms"}, gpu.sm_groups);
}

void visit_architecture_fields(auto& arch, auto&& visit) {
  constexpr uint64_t kMostShared = 1 << 24;
  visit(Field{"family"}, arch.family);
  visit(Field{"threads_per_sm", 32, 32768}, arch.threads_per_sm);
  visit(Field{"warps_per_sm", 1, 1024}, arch.warps_per_sm);
  visit(Field{"blocks_per_sm", 1, 256}, arch.blocks_per_sm);
  visit(Field{"threads_per_block", 32, 1024}, arch.threads_per_block);
  visit(Field{"max_block_dim", 1, 1024}, arch.max_block_dim);
  visit(Field{"max_grid_dim", 1, INT32_MAX}, arch.max_grid_dim);
  visit(Field{"regs_per_sm", 1024}, arch.regs_per_sm);
  visit(Field{"regs_per_block", 1024}, arch.regs_per_block);
  visit(Field{"regs_per_thread", 16, 1024}, arch.regs_per_thread);
  visit(Field{"reg_alloc_unit", 1, 1024}, arch.reg_alloc_unit);
  visit(Field{.key = "regs_allocated_per_block", .note = "rather than per warp"}, arch.regs_allocated_per_block);
  visit(Field{"warp_alloc_granularity", 1, 4, "the number of register pools"}, arch.warp_alloc_granularity);
  visit(Field{"smem_per_sm", 1024, kMostShared, "shared memory, in bytes"}, arch.smem_per_sm);
  visit(Field{"smem_sizes_kib", 0, kMostShared / 1024, "what an SM can be set up with"}, arch.smem_sizes_kib);
  visit(Field{"smem_per_block", 1024, kMostShared}, arch.smem_per_block);
  visit(Field{"smem_per_block_optin", 1024, kMostShared}, arch.smem_per_block_optin);
  visit(Field{"smem_alloc_unit", 1, 1024}, arch.smem_alloc_unit);
  visit(Field{"smem_reserved_per_block", 0, kMostShared}, arch.smem_reserved_per_block);
  visit(Field{"params_in_smem"}, arch.params_in_smem);
  visit(Field{"max_param_bytes", 1, 1 << 20}, arch.max_param_bytes);
  visit(Field{"smem_banks", 1, 1024}, arch.smem_banks);
  visit(Field{"barriers_per_sm", 0, 4096, "0: no limit"}, arch.barriers_per_sm);
  visit(Field{"concurrent_kernels"}, arch.concurrent_kernels);
  visit(Field{"independent_thread_scheduling"}, arch.independent_thread_scheduling);
  visit(Field{"cooperative_launch"}, arch.cooperative_launch);
  visit(Field{"max_portable_cluster", 0, 16, "0: no clusters"}, arch.max_portable_cluster);
  visit(Field{"compute_preemption"}, arch.compute_preemption);
}

std::string_view name_of(Kind kind);
std::optional<Kind> parse_kind(std::string_view text);
// "9.0"
std::optional<ComputeCapability> parse_capability(std::string_view text);

}  // namespace gridlock::gpu
