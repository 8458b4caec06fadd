// Asynchronous copies, stores and reductions. Each is complete by the time its instruction ends.
#include <algorithm>
#include <cstddef>
#include <tuple>

#include "abi/service_variants.h"
#include "abi/tensor_map.h"
#include "isa/access.h"
#include "isa/instruction.h"
#include "isa/special_registers.h"
#include "support/error.h"
#include "support/lanes.h"

namespace gridlock::isa {
namespace {

using abi::Space;

Value generic_address(const Operands& op, std::string_view operand, Space space) {
  return to_generic(op[operand].address(space));
}

// How many of a cp.async's bytes come from the source, if the instruction says; the others are zero.
std::optional<Value> source_bytes(const Operands& op, uint32_t size) {
  const Operand operand = op["source_size"];
  const bool is_policy = op.has("L2::cache_hint") && !op["policy"].present();
  if (!operand.present() || is_policy || operand.if_constant() == size) return std::nullopt;
  const bool is_predicate = operand.source().kind == ptx::Operand::Kind::kRegister &&
                            op.context().register_type(operand.source()) == Type::kPred;
  return is_predicate ? select(operand.as(Type::kPred).read(), op.constant(Type::kU32, 0), size) : operand.read();
}

void copy_piece(Operands& op) {
  const uint64_t size = op["size"].constant();
  if (size != 4 && size != 8 && size != 16) throw InputError("cp.async copies 4, 8 or 16 bytes");
  const Address to = op["to"].address(Space::kShared);
  const Address from = op["from"].address(Space::kGlobal);
  const auto copy_whole = [&] { store({to.space}, to.value, load({from.space}, from.value, Type::kB32, size / 4)); };
  const std::optional<Value> wanted = source_bytes(op, size);
  if (!wanted) return copy_whole();

  ir::Builder& builder = op.builder();
  const ir::BlockId whole = builder.kernel().new_block();
  const ir::BlockId part = builder.kernel().new_block();
  const ir::BlockId done = builder.kernel().new_block();
  builder.branch((*wanted >= size).id(), whole, part);
  builder.move_to(whole);
  copy_whole();
  builder.jump(done);
  builder.move_to(part);
  op.call({"copy.part", abi::Effect::kMemory, size}, std::array{to_generic(to), to_generic(from), *wanted});
  builder.jump(done);
  builder.move_to(done);
}

void already_complete(Operands& /*op*/) {}

// The copies are complete, but a checker must know when the program may rely on that. A block's fence costs nothing.
void mark_groups(const Operands& op, uint64_t left_pending) {
  append(op.builder(), {.op = ir::Op::kFence, .immediate = left_pending, .access = {.scope = abi::Scope::kBlock}});
}

void commit_group(Operands& op) { mark_groups(op, 0); }
void wait_for_groups(Operands& op) { mark_groups(op, op["count"].constant()); }

abi::BulkCopy bulk_form(const Operands& op) {
  return {.reduction = atomic_of(op),
          .signals = op.has("mbarrier::complete_tx::bytes"),
          .multicast = op.has("multicast::cluster")};
}

// The mbarrier and the blocks to copy to, or zero for either if the instruction has none.
std::array<Value, 2> completion(const Operands& op, abi::BulkCopy form) {
  return {form.signals ? generic_address(op, "barrier", Space::kShared) : op.constant(Type::kU64, 0),
          form.multicast ? op["blocks"].read() : op.constant(Type::kU16, 0)};
}

template <Space kTo, Space kFrom>
void copy_bulk(Operands& op) {
  abi::BulkCopy form = bulk_form(op);
  if (op.has("reduce")) form.element_bytes = bytes(op.type());
  const auto [barrier, blocks] = completion(op, form);
  op.call({"copy.bulk", abi::Effect::kMemory, abi::to_variant(form)},
          std::array{generic_address(op, "to", kTo), barrier, blocks, generic_address(op, "from", kFrom),
                     op["size"].read()});
}

// The operand `tensor` is [map, {coordinates}], and `image` is the box in shared memory.
void copy_tensor(const Operands& op, const char* service) {
  abi::BulkCopy form = bulk_form(op);
  form.dimensions = op.which({"1d", "2d", "3d", "4d", "5d"})[0] - '0';
  form.im2col = op.has("im2col") || op.has("im2col_no_offs");
  const auto [barrier, blocks] = completion(op, form);
  Values operands{generic_address(op, "image", Space::kShared), barrier, blocks,
                  generic_address(op, "tensor", Space::kGeneric)};
  const Values coordinates = Operand(op.context(), &op["tensor"].source().parts.back(), Type::kS32).read_vector();
  if (coordinates.size() != form.dimensions) throw InputError("expected one coordinate for each dimension");
  operands.insert(operands.end(), coordinates.begin(), coordinates.end());
  for (unsigned axis = 0; form.im2col && axis + 2 < form.dimensions; ++axis)
    operands.push_back(op["offsets"].present() ? op["offsets"][axis].read() : op.constant(Type::kU16, 0));
  op.call({service, abi::Effect::kMemory, abi::to_variant(form)}, operands);
}

struct MapField {
  std::string_view name;
  size_t offset;
  Type type = Type::kB32;
};

constexpr MapField kMapFields[] = {
    {"global_address", offsetof(abi::TensorMap, address), Type::kB64},
    {"global_stride", offsetof(abi::TensorMap, strides), Type::kB64},
    {"global_dim", offsetof(abi::TensorMap, sizes)},
    {"box_dim", offsetof(abi::TensorMap, box)},
    {"element_stride", offsetof(abi::TensorMap, steps)},
    {"rank", offsetof(abi::TensorMap, last_dimension)},
    {"elemtype", offsetof(abi::TensorMap, element)},
    {"interleave_layout", offsetof(abi::TensorMap, interleave)},
    {"swizzle_mode", offsetof(abi::TensorMap, swizzle)},
    {"swizzle_atomicity", offsetof(abi::TensorMap, swizzle_atomicity)},
    {"fill_mode", offsetof(abi::TensorMap, fills_with_nan)},
};

void replace_in_map(Operands& op) {
  const MapField& field = *std::ranges::find_if(kMapFields, [&](const MapField& known) { return op.has(known.name); });
  const uint64_t dimension = op["dimension"].present() ? op["dimension"].constant() : 0;
  if (dimension >= abi::kMaxTensorRank) throw InputError("a tensor has at most 5 dimensions");
  if (field.name == "global_stride" && dimension == abi::kMaxTensorRank - 1) return;  // nothing lies further out
  const Address map = op["map"].address(op.space());
  store({map.space}, map.value + (field.offset + dimension * bytes(field.type)), std::array{op.b.as(field.type)});
}

// Each lane copies one word.
void copy_map(Operands& op) {
  const Value offset = op.special(ir::Special::kLane) * sizeof(uint32_t);
  const Address from = op["from"].address(op.has("global") ? Space::kShared : Space::kGeneric);
  const Address to = op["to"].address(op.space());
  const Value all_lanes = op.constant(Type::kU32, kAllLanes);
  std::ignore = op.meet(all_lanes, {});
  const Values word = load({from.space}, from.value + offset.as(from.value.type()), Type::kB32, 1);
  store({to.space}, to.value + offset.as(to.value.type()), word);
  std::ignore = op.meet(all_lanes, {});
}

void signal_bytes(const Operands& op) {
  if (!op["barrier"].present()) return;
  const Value count = op.constant(Type::kU32, vector_length(op) * bytes(op.type()));
  op.call({"mbarrier.complete_tx", abi::Effect::kMemory},
          std::array{generic_address(op, "barrier", op.space()), count});
}

void store_async(Operands& op) {
  const Address address = op["address"].address(op.space());
  store(access_of(op, address.space), address.value, read_elements(op, "b"));
  signal_bytes(op);
}

void reduce_async(Operands& op) {
  update_atomically(op, op.space(), {op.b});
  signal_bytes(op);
}

void deliver_zeros(const Operands& op, abi::BulkCopy form, std::array<Value, 2> barrier_and_blocks, Value size) {
  op.call({"copy.zeros", abi::Effect::kMemory, abi::to_variant(form)},
          std::array{generic_address(op, "to", op.space()), barrier_and_blocks[0], barrier_and_blocks[1], size});
}

void zero_bulk(Operands& op) { deliver_zeros(op, {}, completion(op, {}), op["size"].read()); }

// An attempt to cancel a queued cluster may always fail, and here it does. Its answer is 16 bytes of zeros.
void fail_to_cancel(Operands& op) {
  const abi::BulkCopy form{.signals = true, .multicast = op.has("multicast::cluster::all")};
  const Value all_blocks = (op.constant(Type::kU32, 1) << blocks_in_cluster(op.builder())) - 1;
  deliver_zeros(op, form, {generic_address(op, "barrier", op.space()), all_blocks}, op.constant(Type::kU32, 16));
}

void query_cancellation(Operands& op) {
  const Value answer = op["answer"].read_vector()[0];
  op.p = answer != 0;
  if (op.d.present()) op.d.write_vector(Values(op.d.size(), answer));
}

#define SIGNAL "mbarrier::complete_tx::bytes"
#define BULK_OPERANDS " [to], [from], size:u32"
#define TENSOR "tensor.{1d,2d,3d,4d,5d}.tile?.L2::cache_hint?"
#define IM2COL "tensor.{3d,4d,5d}.im2col.L2::cache_hint?"
#define STORED_TENSOR "tensor.{1d,2d,3d,4d,5d}.{tile,im2col_no_offs}?.L2::cache_hint?"
#define TO_SHARED ".{shared::cta,shared::cluster}.global." SIGNAL ".multicast::cluster?.cta_group::1?"
#define REDUCTIONS "{and,or,xor,add,inc,dec,min,max}"

constexpr Instruction kInstructions[] = {
    {.syntax = "cp.async.{ca,cg}." PTX_OWN_SHARED ".global.L2::cache_hint?." PTX_PREFETCH_SIZES
               "? [to], [from], size, source_size:u32?, policy:b64?",
     .since = 80,
     .lower = copy_piece},
    {.syntax = "cp.async.{commit_group,wait_all}", .since = 80, .lower = commit_group},
    {.syntax = "cp.async.wait_group count", .since = 80, .lower = wait_for_groups},

    {.syntax = "cp.async.bulk.{shared::cta,shared::cluster}.global." SIGNAL
               ".multicast::cluster?.L2::cache_hint?" BULK_OPERANDS ", [barrier], blocks:u16?, policy:b64?",
     .since = 90,
     .lower = copy_bulk<Space::kShared, Space::kGlobal>},
    {.syntax = "cp.async.bulk.shared::cluster.shared::cta." SIGNAL BULK_OPERANDS ", [barrier]",
     .since = 90,
     .lower = copy_bulk<Space::kShared, Space::kShared>},
    {.syntax = "cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint?" BULK_OPERANDS ", policy:b64?",
     .since = 90,
     .lower = copy_bulk<Space::kGlobal, Space::kShared>},
    {.syntax = "cp.reduce.async.bulk.shared::cluster.shared::cta." SIGNAL "." REDUCTIONS
               ".{b32,u32,s32,b64,u64}" BULK_OPERANDS ", [barrier]",
     .since = 90,
     .lower = copy_bulk<Space::kShared, Space::kShared>},
    {.syntax = "cp.reduce.async.bulk.global.shared::cta.bulk_group.L2::cache_hint?." REDUCTIONS
               ".noftz?.{f16,bf16,b32,u32,s32,b64,u64,s64,f32,f64}" BULK_OPERANDS ", policy:b64?",
     .since = 90,
     .lower = copy_bulk<Space::kGlobal, Space::kShared>},
    {.syntax = "cp.async.bulk.prefetch.L2.global.L2::cache_hint? [from], size:u32, policy:b64?",
     .since = 90,
     .lower = already_complete},
    {.syntax = "cp.async.bulk." TENSOR TO_SHARED " [image], [tensor], [barrier], blocks:u16?, policy:b64?",
     .since = 90,
     .lower = [](Operands& op) { copy_tensor(op, "copy.from_tensor"); }},
    {.syntax =
         "cp.async.bulk." IM2COL TO_SHARED " [image], [tensor], [barrier], {offsets}:u16, blocks:u16?, policy:b64?",
     .since = 90,
     .lower = [](Operands& op) { copy_tensor(op, "copy.from_tensor"); }},
    {.syntax = "cp.async.bulk." STORED_TENSOR ".global.shared::cta.bulk_group [tensor], [image], policy:b64?",
     .since = 90,
     .lower = [](Operands& op) { copy_tensor(op, "copy.to_tensor"); }},
    {.syntax = "cp.reduce.async.bulk." STORED_TENSOR ".global.shared::cta." REDUCTIONS
               ".bulk_group [tensor], [image], policy:b64?",
     .since = 90,
     .lower = [](Operands& op) { copy_tensor(op, "copy.to_tensor"); }},
    {.syntax = "cp.async.bulk.prefetch." TENSOR ".L2.global [tensor], policy:b64?",
     .since = 90,
     .lower = already_complete},
    {.syntax = "cp.async.bulk.prefetch." IM2COL ".L2.global [tensor], {offsets}:u16, policy:b64?",
     .since = 90,
     .lower = already_complete},
    {.syntax = "tensormap.replace.tile.{global_address,rank,elemtype,interleave_layout,swizzle_mode,swizzle_atomicity,"
               "fill_mode}"
               ".{global,shared,shared::cta}?.b1024.{b32,b64} [map], b",
     .since = 90,
     .lower = replace_in_map},
    {.syntax = "tensormap.replace.tile.{box_dim,global_dim,global_stride,element_stride}"
               ".{global,shared,shared::cta}?.b1024.{b32,b64} [map], dimension, b",
     .since = 90,
     .lower = replace_in_map},
    {.syntax = "tensormap.cp_fenceproxy.global?.shared::cta?.tensormap::generic.release." PTX_SCOPES
               ".sync.aligned [to], [from], size",
     .since = 90,
     .lower = copy_map},
    {.syntax = "cp.async.bulk.commit_group", .since = 90, .lower = commit_group},
    {.syntax = "cp.async.bulk.wait_group.read? count", .since = 90, .lower = wait_for_groups},

    {.syntax = "st.async.weak?.cluster?.shared::cluster?." SIGNAL
               ".{v2,v4}?.{b32,b64,u32,u64,s32,s64,f32,f64} [address], {b}, [barrier]",
     .since = 90,
     .lower = store_async},
    {.syntax = "st.async.mmio?.release.{gpu,sys}.global?.{b8,b16,b32,b64,u8,u16,u32,u64,s8,s16,s32,s64,f32,f64} "
               "[address], {b}",
     .since = 100,
     .lower = store_async},
    {.syntax = "red.async.relaxed.cluster.shared::cluster?." SIGNAL "." REDUCTIONS
               ".{b32,u32,s32,u64} [address], b, [barrier]",
     .since = 90,
     .lower = reduce_async},
    {.syntax = "red.async.mmio?.release.{gpu,cluster,sys}.global?.add.{u32,s32,u64,s64} [address], b",
     .since = 100,
     .lower = reduce_async},
    {.syntax = "st.bulk.weak?.shared::cta? [to], size:u64, zero", .since = 100, .lower = zero_bulk},

    {.syntax =
         "clusterlaunchcontrol.try_cancel.async.shared::cta?." SIGNAL ".multicast::cluster::all?.b128 [to], [barrier]",
     .since = 100,
     .lower = fail_to_cancel},
    {.syntax = "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, answer:b128",
     .since = 100,
     .lower = query_cancellation},
    {.syntax =
         "clusterlaunchcontrol.query_cancel.{get_first_ctaid,get_first_ctaid::x,get_first_ctaid::y,get_first_ctaid::z}"
         ".v4?.b32.b128 {d}, answer:b128",
     .since = 100,
     .lower = query_cancellation},
};

}  // namespace

Family async_copy_instructions() { return kInstructions; }

}  // namespace gridlock::isa
