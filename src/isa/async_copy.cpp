// Asynchronous copies, stores and reductions. Each is complete by the time its instruction ends.
#include "abi/service_variants.h"
#include "isa/access.h"
#include "isa/instruction.h"
#include "support/error.h"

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

void zero_bulk(Operands& op) {
  op.call({"copy.zeros", abi::Effect::kMemory}, std::array{generic_address(op, "to", op.space()), op["size"].read()});
}

#define SIGNAL "mbarrier::complete_tx::bytes"
#define BULK_OPERANDS " [to], [from], size:u32"
#define REDUCTIONS "{and,or,xor,add,inc,dec,min,max}"

constexpr Instruction kInstructions[] = {
    {.syntax = "cp.async.{ca,cg}." PTX_OWN_SHARED ".global.L2::cache_hint?." PTX_PREFETCH_SIZES
               "? [to], [from], size, source_size:u32?, policy:b64?",
     .since = 80,
     .lower = copy_piece},
    {.syntax = "cp.async.{commit_group,wait_all}", .since = 80, .lower = already_complete},
    {.syntax = "cp.async.wait_group count", .since = 80, .lower = already_complete},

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
    {.syntax = "cp.async.bulk.commit_group", .since = 90, .lower = already_complete},
    {.syntax = "cp.async.bulk.wait_group.read? count", .since = 90, .lower = already_complete},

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
};

}  // namespace

Family async_copy_instructions() { return kInstructions; }

}  // namespace gridlock::isa
