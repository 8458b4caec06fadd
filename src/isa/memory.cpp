// Loads, stores, fences, the stack, and hints for caches.
#include <algorithm>

#include "isa/access.h"
#include "isa/instruction.h"
#include "support/error.h"

namespace gridlock::isa {
namespace {

constexpr unsigned kWidestAccess = 32;
constexpr uint32_t kDefaultStackAlignment = 8;

Address checked_address(const Operands& op) {
  if (vector_length(op) * bytes(op.type()) > kWidestAccess) throw InputError("no access is wider than 256 bits");
  return op["address"].address(op.space());
}

bool is_sink(const ptx::Operand& element) { return element.kind == ptx::Operand::Kind::kSink; }

bool has_sink(const Operands& op) {
  return op.d.size() == vector_length(op) && std::ranges::any_of(op.d.source().parts, is_sink);
}

// The place of a `_` is not read, and so need not exist.
void load_wanted_elements(Operands& op, const abi::Access& access, Value address) {
  for (size_t index = 0; index < op.d.size(); ++index) {
    if (is_sink(op.d[index].source())) continue;
    op.d[index] = load(access, address + op.constant(address.type(), index * bytes(op.type())), op.type(), 1).front();
  }
}

// Fetching again each time, as .cv does, is what a volatile load promises.
void lower_load(Operands& op) {
  const Address address = checked_address(op);
  const abi::Access access = access_of(op, address.space, op.has("cv") ? abi::Order::kVolatile : abi::Order::kWeak);
  const bool in_halves = op.type() == Type::kB128;
  if (!in_halves && has_sink(op)) return load_wanted_elements(op, access, address.value);
  op.d.write_vector(load(access, address.value, in_halves ? Type::kB64 : op.type(), vector_length(op) << in_halves));
}

void lower_store(Operands& op) {
  const Address address = checked_address(op);
  if (address.space == abi::Space::kParam) throw InputError("a kernel's parameters cannot be written");
  store(access_of(op, address.space), address.value, read_elements(op, "b"));
}

void fence(const Operands& op, abi::Order order) {
  append(op.builder(), {.op = ir::Op::kFence, .access = access_of(op, abi::Space::kGeneric, order)});
}

// gridlock models no cache, and all proxies see the same memory.
void hint(Operands& /*op*/) {}

// A policy is opaque, and only hints take one.
void create_policy(Operands& op) { op.d = op.constant(Type::kB64, 0); }

void allocate_on_stack(Operands& op) {
  const uint32_t alignment = op["alignment"].present() ? op["alignment"].constant() : kDefaultStackAlignment;
  if (!std::has_single_bit(alignment)) throw InputError("an alignment must be a power of two");
  op.d = op.context().reserve_stack(op.a, alignment);
}

#define SPACES "{const,global,local,param,param::entry,param::func,shared,shared::cta,shared::cluster}"
#define CACHE_HINTS                                                                         \
  "{L1::evict_normal,L1::evict_unchanged,L1::evict_first,L1::evict_last,L1::no_allocate}?." \
  "{L2::evict_normal,L2::evict_first,L2::evict_last}?.L2::cache_hint?"
#define DATA "{v2,v4,v8}?.{b8,b16,b32,b64,b128,u8,u16,u32,u64,s8,s16,s32,s64,f32,f64}"
#define PRIORITIES \
  "{L2::evict_last,L2::evict_normal,L2::evict_first,L2::evict_unchanged}.{L2::evict_first,L2::evict_unchanged}?"
#define RESTRICTIONS "{mbarrier_init,sync_restrict::shared::cta,sync_restrict::shared::cluster}"

constexpr Instruction kInstructions[] = {
    {.syntax = "ld.mmio?.{weak,volatile,relaxed,acquire}?." PTX_SCOPES "?." SPACES
               "?.{ca,cg,cs,lu,cv}?.nc?." CACHE_HINTS "." PTX_PREFETCH_SIZES "?." DATA " {d}, [address], policy:b64?",
     .lower = lower_load},
    {.syntax = "ldu.global?." DATA " {d}, [address]", .since = 20, .lower = lower_load},
    {.syntax = "st.mmio?.{weak,volatile,relaxed,release}?." PTX_SCOPES "?." SPACES "?.{wb,cg,cs,wt}?." CACHE_HINTS
               "." DATA " [address], {b}, policy:b64?",
     .lower = lower_store},

    {.syntax = "membar.{cta,gl,sys}", .lower = [](Operands& op) { fence(op, abi::Order::kSequential); }},
    {.syntax = "fence." RESTRICTIONS "?.{sc,acq_rel,acquire,release}?." PTX_SCOPES,
     .since = 70,
     .lower = [](Operands& op) { fence(op, abi::Order::kAcquireRelease); }},
    {.syntax = "membar.proxy.{alias,async}.{global,shared::cta,shared::cluster}?", .since = 60, .lower = hint},
    {.syntax = "fence.proxy.{alias,async}.{global,shared::cta,shared::cluster}?", .since = 70, .lower = hint},
    {.syntax = "fence.proxy.{tensormap::generic,async::generic}.{acquire,release}." RESTRICTIONS "?." PTX_SCOPES
               " [address]?, size?",
     .since = 90,
     .lower = hint},

    {.syntax = "alloca.local?.{u32,u64} d, a, alignment?", .since = 52, .lower = allocate_on_stack},
    {.syntax = "stacksave.{u32,u64} d",
     .since = 52,
     .lower =
         [](Operands& op) { op.d = Value(op.builder(), op.builder().get(op.context().stack_pointer()), Type::kU32); }},
    {.syntax = "stackrestore.{u32,u64} a",
     .since = 52,
     .lower = [](Operands& op) { op.builder().set(op.context().stack_pointer(), op.a.as(Type::kU32).id()); }},

    {.syntax = "prefetch.{global,local}?.{L1,L2,L2::evict_last,L2::evict_normal} [address]",
     .since = 20,
     .lower = hint},
    {.syntax = "prefetch.{const,param}?.tensormap [address]", .since = 90, .lower = hint},
    {.syntax = "prefetchu.L1 [address]", .since = 20, .lower = hint},
    {.syntax = "applypriority.global?.L2::evict_normal [address], size", .since = 80, .lower = hint},
    {.syntax = "discard.global?.L2 [address], size", .since = 80, .lower = hint},
    {.syntax = "createpolicy.range.global?." PRIORITIES ".b64 d, [address], primary:u32, total:u32",
     .since = 80,
     .lower = create_policy},
    {.syntax = "createpolicy.fractional." PRIORITIES ".b64 d, fraction:f32?", .since = 80, .lower = create_policy},
    {.syntax = "createpolicy.cvt.L2.b64 d, property", .since = 80, .lower = create_policy},
};

}  // namespace

Family memory_instructions() { return kInstructions; }

}  // namespace gridlock::isa
