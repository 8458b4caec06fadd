// Moves, and conversions between addresses.
#include <fmt/core.h>

#include "isa/access.h"
#include "isa/instruction.h"
#include "isa/special_registers.h"
#include "support/error.h"

namespace gridlock::isa {
namespace {

using abi::Space;

constexpr uint64_t kRankBits = uint64_t{0xff} << abi::kSharedRankShift;

// The type of each of `count` parts of a `whole`.
Type part_of(Type whole, size_t count) {
  if (count != 2 && count != 4) throw InputError(fmt::format("mov cannot divide a value into {} parts", count));
  return type_of(Kind::kBits, bits(whole) / count);
}

void move(Operands& op) {
  const Operand source = op["a"];
  const Type piece = op.type() == Type::kB128 ? Type::kB64 : op.type();
  Values pieces;
  if (source.size() == 1) {
    pieces = source.read_vector();
  } else {
    const Values parts = source.as(part_of(op.type(), source.size())).read_vector();
    const size_t parts_per_piece = bits(piece) / parts[0].bits();
    for (size_t first = 0; first < parts.size(); first += parts_per_piece) {
      pieces.push_back(pack(std::span(parts).subspan(first, parts_per_piece), piece));
    }
  }
  if (op.d.size() == 1) return op.d.write_vector(pieces);

  const Type part = part_of(op.type(), op.d.size());
  Values parts;
  for (const Value& whole : pieces) {
    for (const Value& one : unpack(whole, part)) parts.push_back(one);
  }
  op.d.as(part).write_vector(parts);
}

// A bare .param is the kernel's, even in a device function.
Space window_of(const Operands& op) { return op.has("param") ? Space::kParam : op.space(); }

void convert_to_generic(Operands& op) {
  const Space space = window_of(op);
  const Operand source = op["a"].as(abi::has_wide_addresses(space) ? Type::kU64 : Type::kU32);
  const bool is_named = source.source().kind == ptx::Operand::Kind::kVariable;
  op.d = to_generic({is_named ? op.context().address_of(source.source()).space : space, source.read()});
}

Value is_in_window(Value generic, Space space) { return generic - abi::window(space) < abi::kWindowBytes; }

// Of a generic or a shared address.
Value rank_field(Value address) { return address.as(Type::kU32) >> abi::kSharedRankShift; }

Value owner_rank(Value address) {
  const Value field = rank_field(address);
  return select(field == 0, rank_in_cluster(address.builder()), field - 1);
}

void test_space(Operands& op) {
  if (op.has("const")) {
    op.p = op.context().is_constant_address(op.a);
  } else if (op.has("global")) {
    op.p = !(is_in_window(op.a, Space::kShared) | is_in_window(op.a, Space::kLocal));
  } else if (op.has("shared") || op.has("shared::cta")) {
    const Value in_cluster = is_in_window(op.a, Space::kShared);
    const bool has_clusters = op.context().module().target >= 90;
    op.p = has_clusters ? in_cluster & (owner_rank(op.a) == rank_in_cluster(op.builder())) : in_cluster;
  } else {
    op.p = is_in_window(op.a, window_of(op));
  }
}

#define SPACES "{const,global,local,shared,shared::cta,shared::cluster,param,param::entry}"

constexpr Instruction kInstructions[] = {
    {.syntax = "mov.{pred,b8,u8,s8,u16,u32,u64,s16,s32,s64,f16,f32,f64} d, a",
     .lower = [](Operands& op) { op.d = op.a; }},
    {.syntax = "mov.{b16,b32,b64,b128} {d}, {a}", .lower = move},
    {.syntax = "mov.{v2,v4}.{b16,b32,b64,u16,u32,u64,s16,s32,s64,f32,f64} {d}, {a}",
     .lower = [](Operands& op) { op.d.write_vector(read_elements(op, "a")); }},
    {.syntax = "cvta." SPACES ".u64 d, {a}", .since = 20, .lower = convert_to_generic},
    {.syntax = "cvta.to." SPACES ".u64 d, a",
     .since = 20,
     .lower = [](Operands& op) { op.d = from_generic(window_of(op), op.a); }},
    {.syntax = "isspacep." SPACES " p:pred, a:u64", .since = 20, .lower = test_space},
    {.syntax = "mapa.shared::cluster?.{u32,u64} d, a, b:u32",
     .since = 90,
     .lower = [](Operands& op) { op.d = (op.a & ~kRankBits) | ((op.b + 1) << abi::kSharedRankShift).as(op.type()); }},
    {.syntax = "getctarank.shared::cluster?.{u32,u64} d:u32, a",
     .since = 90,
     .lower = [](Operands& op) { op.d = owner_rank(op.a); }},
};

}  // namespace

Family move_instructions() { return kInstructions; }

}  // namespace gridlock::isa
