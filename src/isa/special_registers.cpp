#include "isa/special_registers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/error.h"

namespace gridlock::isa {
namespace {

using ir::Special;

// Shared memory is handed to a block in units of this many bytes, from sm_80 on.
constexpr uint32_t kSharedUnit = 128;

Value along(ir::Builder& builder, Special x, unsigned axis) {
  return special(builder, static_cast<Special>(static_cast<unsigned>(x) + axis));
}

Value block_size(ir::Builder& builder, unsigned axis) {
  const Dim3 size = builder.kernel().block_size;
  return constant(builder, Type::kU32, std::array{size.x, size.y, size.z}[axis]);
}
Value block(ir::Builder& builder, unsigned axis) { return along(builder, Special::kBlockX, axis); }
Value grid_size(ir::Builder& builder, unsigned axis) { return along(builder, Special::kGridSizeX, axis); }
Value cluster_size(ir::Builder& builder, unsigned axis) { return along(builder, Special::kClusterSizeX, axis); }
Value block_in_cluster(ir::Builder& builder, unsigned axis) {
  return block(builder, axis) % cluster_size(builder, axis);
}

struct VectorRegister {
  std::string_view name;
  Value (*read)(ir::Builder&, unsigned axis);
};

constexpr VectorRegister kVectors[] = {
    {"%tid", [](ir::Builder& builder, unsigned axis) { return along(builder, Special::kThreadX, axis); }},
    {"%ntid", block_size},
    {"%ctaid", block},
    {"%nctaid", grid_size},
    {"%cluster_ctaid", block_in_cluster},
    {"%cluster_nctaid", cluster_size},
    {"%clusterid",
     [](ir::Builder& builder, unsigned axis) { return block(builder, axis) / cluster_size(builder, axis); }},
    {"%nclusterid",
     [](ir::Builder& builder, unsigned axis) { return grid_size(builder, axis) / cluster_size(builder, axis); }},
};

template <Special kWhich>
Value plain(Context& context) {
  return special(context.builder(), kWhich);
}

Value number(Context& context, uint32_t value) { return constant(context.builder(), Type::kU32, value); }
Value zero(Context& context) { return number(context, 0); }
Value from_lane(Context& context, uint32_t pattern) {
  return number(context, pattern) << plain<Special::kLane>(context);
}

Value read_clock(Context& context, const char* service) {
  return call(context.builder(), {service, abi::Effect::kClock}, {}, std::array{Type::kU64})[0];
}
Value ticks(Context& context) { return read_clock(context, "clock"); }
Value nanoseconds(Context& context) { return read_clock(context, "globaltimer"); }

Value total_shared_bytes(Context& context) {
  const Value bytes = plain<Special::kDynamicSharedBytes>(context) + context.static_shared_bytes();
  return (bytes + (kSharedUnit - 1)) & ~(kSharedUnit - 1);
}

// A kernel that asks where the reserved shared memory lies may use it.
template <uint32_t kOffset>
Value reserved_shared(Context& context) {
  context.builder().kernel().shared_begin = 0;
  return number(context, kOffset);
}

struct ScalarRegister {
  std::string_view name;
  Value (*read)(Context&);
};

constexpr ScalarRegister kScalars[] = {
    {"%laneid", plain<Special::kLane>},
    {"%warpid", plain<Special::kWarp>},
    {"%nwarpid", plain<Special::kWarpsPerSm>},
    {"%smid", plain<Special::kSm>},
    {"%nsmid", plain<Special::kSmCount>},
    {"%gridid", plain<Special::kGridId>},
    {"%lanemask_eq", [](Context& context) { return from_lane(context, 1); }},
    {"%lanemask_ge", [](Context& context) { return from_lane(context, ~0U); }},
    {"%lanemask_gt", [](Context& context) { return from_lane(context, ~1U); }},
    {"%lanemask_lt", [](Context& context) { return ~from_lane(context, ~0U); }},
    {"%lanemask_le", [](Context& context) { return ~from_lane(context, ~1U); }},
    {"%is_explicit_cluster", [](Context& context) { return plain<Special::kExplicitCluster>(context) != 0; }},
    {"%cluster_ctarank", [](Context& context) { return rank_in_cluster(context.builder()); }},
    {"%cluster_nctarank", [](Context& context) { return blocks_in_cluster(context.builder()); }},
    {"%clock", [](Context& context) { return ticks(context).as(Type::kU32); }},
    {"%clock_hi", [](Context& context) { return ticks(context) >> 32; }},
    {"%clock64", ticks},
    {"%globaltimer", nanoseconds},
    {"%globaltimer_lo", [](Context& context) { return nanoseconds(context).as(Type::kU32); }},
    {"%globaltimer_hi", [](Context& context) { return nanoseconds(context) >> 32; }},
    {"%envreg1", plain<Special::kGridWorkspaceHigh>},
    {"%envreg2", plain<Special::kGridWorkspaceLow>},
    {"%dynamic_smem_size", plain<Special::kDynamicSharedBytes>},
    {"%total_smem_size", total_shared_bytes},
    {"%aggr_smem_size", [](Context& context) { return total_shared_bytes(context) + abi::kFirstSharedAddress; }},
    {"%reserved_smem_offset_begin", reserved_shared<0>},
    {"%reserved_smem_offset_0", reserved_shared<0>},
    {"%reserved_smem_offset_1", reserved_shared<64>},
    {"%reserved_smem_offset_end", reserved_shared<abi::kFirstSharedAddress>},
    {"%reserved_smem_offset_cap", reserved_shared<abi::kFirstSharedAddress>},
    {"%current_graph_exec", zero},  // no kernel belongs to a graph that was launched from the device
};

}  // namespace

Value rank_in_cluster(ir::Builder& builder) {
  const Value row = block_in_cluster(builder, 1) + cluster_size(builder, 1) * block_in_cluster(builder, 2);
  return block_in_cluster(builder, 0) + cluster_size(builder, 0) * row;
}

Value blocks_in_cluster(ir::Builder& builder) {
  return cluster_size(builder, 0) * cluster_size(builder, 1) * cluster_size(builder, 2);
}

std::optional<Value> read_special_register(Context& context, const ptx::Operand& operand) {
  const std::string_view name = operand.name;
  if (const auto* vector = std::ranges::find(kVectors, name, &VectorRegister::name); vector != std::end(kVectors)) {
    const size_t axis = std::string_view("xyzw").find(operand.selector);
    if (operand.selector.size() != 1 || axis > 3) throw Unsupported(fmt::format("{} without .x, .y or .z", name));
    return axis == 3 ? zero(context) : vector->read(context.builder(), axis);
  }
  if (const auto* scalar = std::ranges::find(kScalars, name, &ScalarRegister::name); scalar != std::end(kScalars)) {
    return scalar->read(context);
  }
  // The driver sets no other environment register, and PTX leaves the performance counters undefined.
  if (name.starts_with("%envreg") || name.starts_with("%pm")) return zero(context);
  return std::nullopt;
}

}  // namespace gridlock::isa
