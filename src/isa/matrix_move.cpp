// Matrices on their way between memory and a warp's registers.
#include <utility>

#include "isa/access.h"
#include "isa/fragments.h"
#include "isa/instruction.h"

namespace gridlock::isa {
namespace {

Value lane(const Operands& op) { return op.special(ir::Special::kLane); }
Value read_lane(Value met, Value lane) { return emit(ir::Op::kReadLane, met.type(), {met, lane}); }

Value load_from(const Address& address, Type type) { return load({address.space}, address.value, type, 1)[0]; }
void store_to(const Address& address, Value value) { store({address.space}, address.value, {&value, 1}); }

// Each register is an 8 by 8 matrix of half-words.
Values transpose(const Operands& op, const Values& matrices) {
  const Value column = lane(op) >> 2;
  const Value holder = ((lane(op) & 3) << 3) + (column >> 1);
  const Value shift = (column & 1) << 4;
  Values transposed;
  for (const Value& matrix : meet_warp(op, matrices)) {
    const Value even = read_lane(matrix, holder) >> shift;
    const Value odd = read_lane(matrix, holder + 4) >> shift;
    transposed.push_back((even & 0xffff) | (odd << 16));
  }
  return transposed;
}

// Lanes 0-7 give the addresses of the first matrix's rows, and so on. Each four lanes hold a row's four words.
unsigned matrix_count(const Operands& op) { return op.has("x4") ? 4 : (op.has("x2") ? 2 : 1); }
Value row_owner(const Operands& op, unsigned matrix) { return (lane(op) >> 2) + 8 * matrix; }

void load_matrices(Operands& op) {
  const auto [space, given] = op["rows"].address(op.space());
  // The lanes that give no row read another's.
  const Value row = read_lane(meet_warp(op, {given})[0], lane(op) & (8 * matrix_count(op) - 1));
  const Values words = meet_warp(op, load({space}, row, Type::kB32, 4));
  Values matrices(matrix_count(op));
  for (unsigned i = 0; i < matrices.size(); ++i) {
    matrices[i] = read_lane(words[0], row_owner(op, i));
    for (unsigned word = 1; word < 4; ++word) {
      matrices[i] = select((lane(op) & 3) == word, read_lane(words[word], row_owner(op, i)), matrices[i]);
    }
  }
  op.d.write_vector(op.has("trans") ? transpose(op, matrices) : matrices);
}

void store_matrices(Operands& op) {
  const auto [space, given] = op["rows"].address(op.space());
  // Each lane stores its own word. A row needs more alignment than that, so a misaligned one is made odd and faults.
  const Value rows = meet_warp(op, {select((given & 15) == 0, given, given | 1)})[0];
  const Value offset = ((lane(op) & 3) << 2).as(rows.type());
  Values matrices = read_registers(op["a"], matrix_count(op));
  if (op.has("trans")) matrices = transpose(op, matrices);
  for (unsigned i = 0; i < matrices.size(); ++i)
    store_to({space, read_lane(rows, row_owner(op, i)) + offset}, matrices[i]);
}

abi::Fragment wmma_fragment(const Operands& op) {
  const abi::Shape shape = shape_of(op);
  if (op.has("a")) return shape.a(element_of(op, op.type()));
  return op.has("b") ? shape.b(element_of(op, op.type())) : shape.accumulator();
}

// The pieces in which a lane's fragment lies in memory: registers where its elements are neighbours there, else
// elements.
struct Pieces {
  Type type = Type::kB32;
  std::vector<Address> addresses;
};

Pieces wmma_pieces(const Operands& op) {
  const abi::Fragment fragment = wmma_fragment(op);
  const unsigned bits = ptx::bits(op.type());
  const bool along_lines = is_column_major(op) == fragment.lines_are_columns;
  const unsigned piece_bits = along_lines ? std::max(bits, 32U) : bits;
  const Address base = op["matrix"].address(op.space());
  const Type offset_type = base.value.type();
  const Value stride = op["stride"].present()
                           ? op["stride"].read().as(offset_type)
                           : op.constant(offset_type, along_lines ? fragment.length : fragment.lines);
  Pieces pieces{.type = ptx::type_of(Kind::kBits, piece_bits)};
  fragment.for_each_tile([&](unsigned first_line, unsigned first_offset) {
    for (unsigned i = 0; i < fragment.run; i += piece_bits / bits) {
      const Value line = ((lane(op) >> 2) + first_line).as(offset_type);
      const Value offset = ((lane(op) & 3) * fragment.run + (first_offset + i)).as(offset_type);
      const Value index = along_lines ? line * stride + offset : offset * stride + line;
      pieces.addresses.push_back({base.space, base.value + (bits < 8 ? index / (8 / bits) : index * (bits / 8))});
    }
  });
  return pieces;
}

Type register_type(const Operands& op) { return op.type() == Type::kF64 ? Type::kB64 : Type::kB32; }

void load_fragment(Operands& op) {
  meet_warp(op);
  const auto [type, addresses] = wmma_pieces(op);
  Values registers;
  Values parts;
  for (const Address& address : addresses) {
    parts.push_back(load_from(address, type));
    if (parts.size() * ptx::bits(type) >= 32) registers.push_back(pack(std::exchange(parts, {}), register_type(op)));
  }
  // The multiplicands of half precision always have eight registers, and repeat themselves to fill them.
  const bool repeats = op.type() == Type::kF16 && !op.has("c");
  for (size_t i = 0; repeats && registers.size() < 8; ++i) registers.push_back(Value(registers[i]));
  op.d.as(register_type(op)).write_vector(registers);
}

void store_fragment(Operands& op) {
  meet_warp(op);
  const auto [type, addresses] = wmma_pieces(op);
  auto address = addresses.begin();
  for (const Value& whole :
       read_registers(op["a"], addresses.size() * ptx::bits(type) / ptx::bits(register_type(op)))) {
    for (const Value& part : unpack(whole, type)) store_to(*address++, part);
  }
}

#define MATRICES ".sync.aligned.m8n8.{x1,x2,x4}.trans?." PTX_OWN_SHARED "?.b16"
#define WMMA ".sync.aligned?.{global,shared,shared::cta}?"
#define LOAD " {d}, [matrix], stride:u32?"
#define STORE " [matrix], {a}, stride:u32?"
#define K16 ".{row,col}.{m16n16k16,m8n32k16,m32n8k16}"

constexpr Instruction kInstructions[] = {
    {.syntax = "ldmatrix" MATRICES " {d}:b32, [rows]", .since = 75, .lower = load_matrices},
    {.syntax = "stmatrix" MATRICES " [rows], {a}:b32", .since = 90, .lower = store_matrices},
    {.syntax = "movmatrix.sync.aligned.m8n8.trans.b16 d:b32, a:b32",
     .since = 75,
     .lower = [](Operands& op) { op.d = transpose(op, {op.a})[0]; }},
    {.syntax = "wmma.load.{a,b}" WMMA K16 ".{f16,bf16,u8,s8}" LOAD, .since = 70, .lower = load_fragment},
    {.syntax = "wmma.load.{a,b}" WMMA ".{row,col}.m16n16k8.tf32" LOAD, .since = 80, .lower = load_fragment},
    {.syntax = "wmma.load.{a,b,c}" WMMA ".{row,col}.m8n8k4.f64" LOAD, .since = 80, .lower = load_fragment},
    {.syntax = "wmma.load.a" WMMA ".row.m8n8k32.{u4,s4}" LOAD, .since = 75, .lower = load_fragment},
    {.syntax = "wmma.load.b" WMMA ".col.m8n8k32.{u4,s4}" LOAD, .since = 75, .lower = load_fragment},
    {.syntax = "wmma.load.a" WMMA ".row.m8n8k128.b1" LOAD, .since = 75, .lower = load_fragment},
    {.syntax = "wmma.load.b" WMMA ".col.m8n8k128.b1" LOAD, .since = 75, .lower = load_fragment},
    {.syntax = "wmma.load.c" WMMA K16 ".{f16,f32,s32}" LOAD, .since = 70, .lower = load_fragment},
    {.syntax = "wmma.load.c" WMMA ".{row,col}.m16n16k8.f32" LOAD, .since = 80, .lower = load_fragment},
    {.syntax = "wmma.load.c" WMMA ".{row,col}.{m8n8k32,m8n8k128}.s32" LOAD, .since = 75, .lower = load_fragment},
    {.syntax = "wmma.store.d" WMMA K16 ".{f16,f32,s32}" STORE, .since = 70, .lower = store_fragment},
    {.syntax = "wmma.store.d" WMMA ".{row,col}.m16n16k8.f32" STORE, .since = 80, .lower = store_fragment},
    {.syntax = "wmma.store.d" WMMA ".{row,col}.m8n8k4.f64" STORE, .since = 80, .lower = store_fragment},
    {.syntax = "wmma.store.d" WMMA ".{row,col}.{m8n8k32,m8n8k128}.s32" STORE, .since = 75, .lower = store_fragment},
};

}  // namespace

Family matrix_move_instructions() { return kInstructions; }

}  // namespace gridlock::isa
