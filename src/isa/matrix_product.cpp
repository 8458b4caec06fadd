// mma and wmma.mma, which multiply matrices in a warp's registers.
#include <bit>

#include "isa/fragments.h"
#include "isa/instruction.h"

namespace gridlock::isa {
namespace {

void extend(Values& values, const Values& more) { values.insert(values.end(), more.begin(), more.end()); }

unsigned scales_per_line(const Operands& op) {
  if (!op.has("block_scale")) return 0;
  if (op.has("kind::mxf8f6f4")) return 1;
  return op.has("scale_vec::4X") ? 4 : 2;
}

Values scales(const Operand& data, const Operand& selectors) {
  return {data.read() >> (selectors[0].read() * 8), selectors[1].read()};
}

void multiply(Operands& op) {
  const abi::Shape shape = shape_of(op);
  abi::MatrixProduct product = describe_product(op, shape, op["a"].type(), op["b"].type());
  product.scales_per_line = scales_per_line(op);
  product.scales_are_e4m3 = op.has("ue4m3");
  Values factors = read_registers(op["a"], product.a_fragment().tiles());
  extend(factors, read_registers(op["b"], product.b_fragment().tiles()));
  if (product.is_sparse) factors.push_back(op["metadata"].read());
  if (product.scales_per_line != 0) {
    extend(factors, scales(op["scale_a"], op["ids_a"]));
    extend(factors, scales(op["scale_b"], op["ids_b"]));
  }
  const ir::ServiceUse service{"matrix_product", abi::Effect::kLanes, std::bit_cast<uint64_t>(product)};
  call_product(op, service, read_accumulators(op["c"], shape), meet_warp(op, factors));
}

void multiply_in_quad_pairs(Operands& op) {
  const uint64_t layout =
      (is_column_major(op, 0) ? abi::kAByColumns : 0) | (is_column_major(op, 1) ? 0 : abi::kBByRows) |
      (op["c"].type() == Type::kF16 ? abi::kCAsHalves : 0) | (op.d.type() == Type::kF16 ? abi::kDAsHalves : 0);
  Values factors = read_registers(op["a"], 2);
  extend(factors, read_registers(op["b"], 2));
  const Values accumulators = meet_warp(op, read_accumulators(op["c"], {.m = 16, .n = 16}));
  call_product(op, {"quad_pair_product", abi::Effect::kLanes, layout}, accumulators, meet_warp(op, factors));
}

#define DENSE(modifiers) "mma.sync.aligned.row.col." modifiers OPERANDS
#define SPARSE(modifiers) \
  "mma.{sp,sp::ordered_metadata}.sync.aligned.row.col." modifiers OPERANDS ", metadata:b32, selector"
#define WMMA(modifiers) "wmma.mma.sync.aligned?.{row,col}.{row,col}." modifiers
#define OPERANDS " {d}, {a}:1, {b}:2, {c}:3"
#define SCALES ", scale_a:b32, {ids_a}:u16, scale_b:b32, {ids_b}:u16"

#define F16 ".{f16,f32}.f16.f16.{f16,f32}"
#define BF16 ".f32.bf16.bf16.f32"
#define TF32 ".f32.tf32.tf32.f32"
#define F64 ".{rn,rz,rm,rp}?.f64.f64.f64.f64"
#define F8 ".{f16,f32}.{e4m3,e5m2}.{e4m3,e5m2}.{f16,f32}"
#define INT8 ".satfinite?.s32.{u8,s8}.{u8,s8}.s32"
#define INT4 ".satfinite?.s32.{u4,s4}.{u4,s4}.s32"
#define BITS ".{xor,and}.popc.s32.b1.b1.s32"
#define MINIFLOATS ".{e4m3,e5m2,e3m2,e2m3,e2m1}.{e4m3,e5m2,e3m2,e2m3,e2m1}"
#define F8F6F4 ".kind::f8f6f4.{f16,f32}" MINIFLOATS ".{f16,f32}"
#define SCALED_F8F6F4 ".kind::mxf8f6f4.block_scale.scale_vec::1X?.f32" MINIFLOATS ".f32.ue8m0"
#define SCALED_F4 \
  ".{kind::mxf4,kind::mxf4nvf4}.block_scale.{scale_vec::2X,scale_vec::4X}?.f32.e2m1.e2m1.f32.{ue8m0,ue4m3}"
#define K16 "{m16n16k16,m8n32k16,m32n8k16}"

constexpr Instruction kInstructions[] = {
    {.syntax = "mma.sync.aligned.{row,col}.{row,col}.m8n8k4" F16 OPERANDS,
     .since = 70,
     .lower = multiply_in_quad_pairs},
    {.syntax = DENSE("{m16n8k8,m16n8k16}" F16), .since = 75, .lower = multiply},
    {.syntax = DENSE("{m16n8k8,m16n8k16}" BF16), .since = 80, .lower = multiply},
    {.syntax = DENSE("{m16n8k4,m16n8k8}" TF32), .since = 80, .lower = multiply},
    {.syntax = DENSE("{m8n8k4,m16n8k4,m16n8k8,m16n8k16}" F64), .since = 80, .lower = multiply},
    {.syntax = DENSE("{m16n8k16,m16n8k32}" F8), .since = 89, .lower = multiply},
    {.syntax = DENSE("{m8n8k16,m16n8k16,m16n8k32}" INT8), .since = 75, .lower = multiply},
    {.syntax = DENSE("{m8n8k32,m16n8k32,m16n8k64}" INT4), .since = 75, .lower = multiply},
    {.syntax = DENSE("{m8n8k128,m16n8k128,m16n8k256}" BITS), .since = 75, .lower = multiply},
    {.syntax = DENSE("m16n8k32" F8F6F4), .since = 120, .lower = multiply},
    {.syntax = DENSE("m16n8k32" SCALED_F8F6F4) SCALES, .since = 120, .lower = multiply},
    {.syntax = DENSE("m16n8k64" SCALED_F4) SCALES, .since = 120, .lower = multiply},
    {.syntax = SPARSE("{m16n8k16,m16n8k32}" F16), .since = 80, .lower = multiply},
    {.syntax = SPARSE("{m16n8k16,m16n8k32}" BF16), .since = 80, .lower = multiply},
    {.syntax = SPARSE("{m16n8k8,m16n8k16}" TF32), .since = 80, .lower = multiply},
    {.syntax = SPARSE("m16n8k64" F8), .since = 89, .lower = multiply},
    {.syntax = SPARSE("{m16n8k32,m16n8k64}" INT8), .since = 80, .lower = multiply},
    {.syntax = SPARSE("{m16n8k64,m16n8k128}" INT4), .since = 80, .lower = multiply},
    {.syntax = SPARSE("m16n8k64" F8F6F4), .since = 120, .lower = multiply},
    {.syntax = SPARSE("m16n8k64" SCALED_F8F6F4) SCALES, .since = 120, .lower = multiply},
    {.syntax = SPARSE("m16n8k128" SCALED_F4) SCALES, .since = 120, .lower = multiply},
    {.syntax = WMMA(K16 ".{f16,f32}.{f16,f32}") " {d}, {a}:f16, {b}:f16, {c}:1", .since = 70, .lower = multiply},
    {.syntax = WMMA(K16 BF16) OPERANDS, .since = 80, .lower = multiply},
    {.syntax = WMMA(K16 INT8) OPERANDS, .since = 72, .lower = multiply},
    {.syntax = WMMA("m16n16k8" TF32) OPERANDS, .since = 80, .lower = multiply},
    {.syntax = WMMA("m8n8k4" F64) OPERANDS, .since = 80, .lower = multiply},
    {.syntax = WMMA("m8n8k32" INT4) OPERANDS, .since = 75, .lower = multiply},
    {.syntax = WMMA("m8n8k128" BITS) OPERANDS, .since = 75, .lower = multiply},
};

}  // namespace

Family matrix_product_instructions() { return kInstructions; }

}  // namespace gridlock::isa
