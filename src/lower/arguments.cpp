#include "lower/arguments.h"

#include <numeric>

#include "lower/emit.h"
#include "support/error.h"

namespace gridlock::lower {
namespace {

using isa::Type;
using isa::Value;
using isa::Values;

constexpr uint64_t kWidestPiece = 8;

Type piece_type(const ptx::Variable& declared) {
  if (declared.extents.empty() && declared.bytes <= kWidestPiece) return declared.type;
  return type_of(isa::Kind::kBits, 8 * std::gcd(std::gcd(declared.bytes, declared.alignment), kWidestPiece));
}

bool is_variable(const ptx::Operand& operand) { return operand.kind == ptx::Operand::Kind::kVariable; }

Value address_of(FunctionCopy& owner, const ptx::Operand& variable) {
  const isa::Address address = owner.address_of(variable);
  if (address.space != abi::Space::kLocal) throw InputError("a call takes only its own .param variables");
  return address.value;
}

}  // namespace

Values read_argument(FunctionCopy& owner, const ptx::Operand& argument, const ptx::Variable& declared) {
  if (is_variable(argument)) return load_pieces(address_of(owner, argument), declared);
  return isa::Operand(owner, &argument, declared.type).read_vector();
}

void write_argument(FunctionCopy& owner, const ptx::Operand& argument, const Values& pieces) {
  if (is_variable(argument)) return store_pieces(address_of(owner, argument), pieces);
  if (pieces.empty()) throw InputError("this argument has no size");
  isa::Operand(owner, &argument, pieces[0].type()).write_vector(pieces);
}

Values load_pieces(Value address, const ptx::Variable& declared) {
  const Type type = piece_type(declared);
  Values pieces;
  for (uint64_t offset = 0; offset < declared.bytes; offset += bytes(type))
    pieces.push_back(load_local(address + offset, type));
  return pieces;
}

void store_pieces(Value address, const Values& pieces) {
  for (size_t index = 0; index < pieces.size(); ++index) {
    store_local(address + index * bytes(pieces[index].type()), pieces[index]);
  }
}

}  // namespace gridlock::lower
