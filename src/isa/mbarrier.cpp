// mbarriers. Their services take generic addresses.
#include "abi/service_variants.h"
#include "isa/access.h"
#include "isa/instruction.h"

namespace gridlock::isa {
namespace {

// A 32-bit register holds a shared address even if the instruction names no space, as libcu++ relies on.
Value barrier(const Operands& op) {
  const Address address = op["barrier"].address(op.space());
  const ptx::Operand& base = op["barrier"].source().parts[0];
  const bool is_narrow = base.kind == ptx::Operand::Kind::kRegister && bits(op.context().register_type(base)) == 32;
  return to_generic(is_narrow ? op["barrier"].address(abi::Space::kShared) : address);
}

void change(const Operands& op, const char* service, Value amount) {
  op.call({service, abi::Effect::kMemory}, std::array{barrier(op), amount});
}

void arrive(const Operands& op, Value count) {
  const uint64_t variant =
      (op.has("arrive_drop") ? abi::kArriveAndDrop : 0) | (op.has("noComplete") ? abi::kArriveWithoutCompleting : 0);
  op.d = op.call({"mbarrier.arrive", abi::Effect::kMemory, variant}, std::array{barrier(op), count},
                 std::array{Type::kB64})[0];
}

void arrive_once(Operands& op) { arrive(op, op.constant(Type::kU32, 1)); }

void expect_bytes(Operands& op) { change(op, "mbarrier.expect_tx", op.a); }

// try_wait may give up whenever it likes, so it need never suspend the thread.
void test(Operands& op) {
  const char* service = op.has("parity") ? "mbarrier.test_parity" : "mbarrier.test";
  op.p = op.call({service, abi::Effect::kPoll}, std::array{barrier(op), op.a}, std::array{Type::kPred})[0];
}

#define ARRIVE "mbarrier.{arrive,arrive_drop}.{release,relaxed}?.{cta,cluster}?." PTX_ANY_SHARED "?"
#define TEST "{acquire,relaxed}?.{cta,cluster}?." PTX_OWN_SHARED "?.b64 p:pred, [barrier]"
#define BYTES "relaxed?.{cta,cluster}?." PTX_ANY_SHARED "?.b64 [barrier], a:u32"

constexpr Instruction kInstructions[] = {
    {.syntax = "mbarrier.init." PTX_OWN_SHARED "?.b64 [barrier], a:u32",
     .since = 80,
     .lower = [](Operands& op) { change(op, "mbarrier.init", op.a); }},
    {.syntax = "mbarrier.inval." PTX_OWN_SHARED "?.b64 [barrier]",
     .since = 80,
     .lower = [](Operands& op) { op.call({"mbarrier.inval", abi::Effect::kMemory}, std::array{barrier(op)}); }},
    {.syntax = "mbarrier.expect_tx." BYTES, .since = 90, .lower = expect_bytes},
    {.syntax = "mbarrier.complete_tx." BYTES,
     .since = 90,
     .lower = [](Operands& op) { change(op, "mbarrier.complete_tx", op.a); }},
    {.syntax = ARRIVE ".b64 d, [barrier]", .since = 80, .lower = arrive_once},
    {.syntax = ARRIVE ".noComplete?.b64 d, [barrier], a:u32",
     .since = 80,
     .lower = [](Operands& op) { arrive(op, op.a); }},
    {.syntax = ARRIVE ".expect_tx.b64 d, [barrier], a:u32",
     .since = 90,
     .lower =
         [](Operands& op) {
           expect_bytes(op);
           arrive_once(op);
         }},
    {.syntax = "mbarrier.test_wait." TEST ", a", .since = 80, .lower = test},
    {.syntax = "mbarrier.test_wait.parity." TEST ", a:u32", .since = 80, .lower = test},
    {.syntax = "mbarrier.try_wait." TEST ", a, time:u32?", .since = 90, .lower = test},
    {.syntax = "mbarrier.try_wait.parity." TEST ", a:u32, time:u32?", .since = 90, .lower = test},
    {.syntax = "mbarrier.pending_count.b64 d:u32, a",
     .since = 80,
     .lower =
         [](Operands& op) { op.d = op.call({"mbarrier.pending_count"}, std::array{op.a}, std::array{Type::kU32})[0]; }},
    // The thread's copies are complete, so they arrive now. Without .noinc that arrival is one more than is expected.
    {.syntax = "cp.async.mbarrier.arrive.noinc?." PTX_OWN_SHARED "?.b64 [barrier]",
     .since = 80,
     .lower = [](Operands& op) { arrive(op, op.constant(Type::kU32, op.has("noinc"))); }},
};

}  // namespace

Family mbarrier_instructions() { return kInstructions; }

}  // namespace gridlock::isa
