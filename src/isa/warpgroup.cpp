// wgmma, in which four warps multiply matrices in shared memory. Each warp's part completes as it is issued.
#include <bit>

#include "isa/fragments.h"
#include "isa/instruction.h"
#include "support/lanes.h"

namespace gridlock::isa {
namespace {

constexpr unsigned kWarpsInGroup = 4;

bool is_negative(const Operand& scale) { return scale.present() && static_cast<int32_t>(scale.constant()) < 0; }
bool is_set(const Operand& flag) { return flag.present() && flag.constant() != 0; }

abi::MatrixProduct describe(const Operands& op) {
  abi::Shape rows_of_warp = shape_of(op);
  rows_of_warp.m /= kWarpsInGroup;
  abi::MatrixProduct product = describe_product(op, rows_of_warp, op.type(1), op.type(2));
  product.negates = is_negative(op["scale_a"]) != is_negative(op["scale_b"]);
  product.a_is_in_memory = op["a"].source().kind != ptx::Operand::Kind::kVector;
  product.transposes_a = is_set(op["transpose_a"]) && product.a_is_in_memory;
  // With A in registers, the only such flag is for B.
  product.transposes_b = is_set(op[product.a_is_in_memory ? "transpose_b" : "transpose_a"]);
  return product;
}

void multiply(Operands& op) {
  const abi::MatrixProduct product = describe(op);
  Values factors = product.a_is_in_memory ? Values{op["a"].as(Type::kB64).read()}
                                          : read_registers(op["a"], product.a_fragment().tiles());
  factors.push_back(op.b);
  if (product.is_sparse) factors.push_back(op["metadata"].read());
  factors = meet_warp(op, factors);
  factors.insert(factors.begin(), op.special(ir::Special::kWarp) % kWarpsInGroup);

  const Value keeps_d = op["scale_d"].read();
  Values accumulators = read_accumulators(op.d, product.shape());
  for (Value& accumulator : accumulators) accumulator = select(keeps_d, accumulator, 0);
  call_product(op, {"warpgroup_product", abi::Effect::kMemory, std::bit_cast<uint64_t>(product)}, accumulators,
               factors);
}

// Once one thread has waited, it may hand the matrices' memory on, so all four warps must have read them.
void wait_for_group(Operands& op) {
  const Value barrier = op.special(ir::Special::kWarp) / kWarpsInGroup + abi::kBarriersPerBlock;
  const Values operands{barrier, op.constant(Type::kU32, kWarpsInGroup * kWarpSize)};
  append(op.builder(), {.op = ir::Op::kBarrier, .operands = ids(operands)}, {});
}

// clang-format off
#define SHAPES(k) "{" \
  "m64n8" k ",m64n16" k ",m64n24" k ",m64n32" k ",m64n40" k ",m64n48" k ",m64n56" k ",m64n64" k \
  ",m64n72" k ",m64n80" k ",m64n88" k ",m64n96" k ",m64n104" k ",m64n112" k ",m64n120" k ",m64n128" k \
  ",m64n136" k ",m64n144" k ",m64n152" k ",m64n160" k ",m64n168" k ",m64n176" k ",m64n184" k ",m64n192" k \
  ",m64n200" k ",m64n208" k ",m64n216" k ",m64n224" k ",m64n232" k ",m64n240" k ",m64n248" k ",m64n256" k "}"
// clang-format on
#define DENSE(k, types) "wgmma.mma_async.sync.aligned." SHAPES(k) types " {d}, {a}, b:b64, scale_d:pred"
#define SPARSE(k, types) \
  "wgmma.mma_async.sp.sync.aligned." SHAPES(k) types " {d}, {a}, b:b64, metadata:b32, selector, scale_d:pred"
#define SCALES ", scale_a, scale_b"
#define TRANSPOSES SCALES ", transpose_a, transpose_b?"

constexpr Instruction kInstructions[] = {
    {.syntax = DENSE("k16", ".{f16,f32}.{f16,bf16}.{f16,bf16}") TRANSPOSES, .since = 90, .lower = multiply},
    {.syntax = DENSE("k8", ".f32.tf32.tf32") SCALES, .since = 90, .lower = multiply},
    {.syntax = DENSE("k32", ".{f16,f32}.{e4m3,e5m2}.{e4m3,e5m2}") SCALES, .since = 90, .lower = multiply},
    {.syntax = DENSE("k32", ".satfinite?.s32.{u8,s8}.{u8,s8}"), .since = 90, .lower = multiply},
    {.syntax = DENSE("k256", ".s32.b1.b1.and.popc"), .since = 90, .lower = multiply},
    {.syntax = SPARSE("k32", ".{f16,f32}.{f16,bf16}.{f16,bf16}") TRANSPOSES, .since = 90, .lower = multiply},
    {.syntax = SPARSE("k16", ".f32.tf32.tf32") SCALES, .since = 90, .lower = multiply},
    {.syntax = SPARSE("k64", ".{f16,f32}.{e4m3,e5m2}.{e4m3,e5m2}") SCALES, .since = 90, .lower = multiply},
    {.syntax = SPARSE("k64", ".satfinite?.s32.{u8,s8}.{u8,s8}"), .since = 90, .lower = multiply},
    {.syntax = "wgmma.{fence,commit_group}.sync.aligned", .since = 90, .lower = [](Operands& op) { meet_warp(op); }},
    {.syntax = "wgmma.wait_group.sync.aligned pending", .since = 90, .lower = wait_for_group},
};

}  // namespace

Family warpgroup_instructions() { return kInstructions; }

}  // namespace gridlock::isa
