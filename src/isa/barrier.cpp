// Barriers of a block and of a cluster.
#include "isa/instruction.h"

namespace gridlock::isa {
namespace {

using abi::BarrierKind;

Values barrier(const Operands& op, BarrierKind kind, std::span<const Value> operands,
               std::span<const Type> results = {}) {
  const bool aligned = op.statement().name() == "bar" || op.has("aligned");
  return append(op.builder(), {.op = ir::Op::kBarrier, .operands = ids(operands), .barrier = {kind, aligned}}, results);
}

Value number(const Operands& op) { return op.a & (abi::kBarriersPerBlock - 1); }
Value thread_count(const Operands& op) { return op["b"].present() ? op.b : op.constant(Type::kU32, 0); }

Value count(const Operands& op, Value predicate) {
  return barrier(op, BarrierKind::kCount, std::array{number(op), thread_count(op), predicate},
                 std::array{Type::kU32})[0];
}

void sync(Operands& op) { barrier(op, BarrierKind::kSync, std::array{number(op), thread_count(op)}); }
void arrive(Operands& op) { barrier(op, BarrierKind::kArrive, std::array{number(op), op.b}); }
void count_true(Operands& op) { op.d = count(op, op.c); }
void reduce(Operands& op) { op.p = op.has("and") ? count(op, !op.c) == 0 : count(op, op.c) != 0; }

constexpr Instruction kInstructions[] = {
    {.syntax = "bar.cta?.sync a:u32, b:u32?", .lower = sync},
    {.syntax = "bar.cta?.arrive a:u32, b:u32", .since = 20, .lower = arrive},
    {.syntax = "bar.cta?.red.popc.u32 d, a, b?, c:pred", .since = 20, .lower = count_true},
    {.syntax = "bar.cta?.red.{and,or}.pred p, a:u32, b:u32?, c", .since = 20, .lower = reduce},
    {.syntax = "barrier.cta?.sync.aligned? a:u32, b:u32?", .since = 30, .lower = sync},
    {.syntax = "barrier.cta?.arrive.aligned? a:u32, b:u32", .since = 30, .lower = arrive},
    {.syntax = "barrier.cta?.red.popc.aligned?.u32 d, a, b?, c:pred", .since = 30, .lower = count_true},
    {.syntax = "barrier.cta?.red.{and,or}.aligned?.pred p, a:u32, b:u32?, c", .since = 30, .lower = reduce},
    {.syntax = "barrier.cluster.arrive.{release,relaxed}?.aligned?",
     .since = 90,
     .lower = [](Operands& op) { barrier(op, BarrierKind::kClusterArrive, {}); }},
    {.syntax = "barrier.cluster.wait.acquire?.aligned?",
     .since = 90,
     .lower = [](Operands& op) { barrier(op, BarrierKind::kClusterWait, {}); }},
};

}  // namespace

Family barrier_instructions() { return kInstructions; }

}  // namespace gridlock::isa
