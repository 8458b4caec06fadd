#include "isa/operands.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/special_registers.h"
#include "isa/table.h"
#include "ptx/constant.h"
#include "support/error.h"

namespace gridlock::isa {
namespace {

using enum ptx::Operand::Kind;

Value plus_offset(Value value, uint64_t offset) { return offset == 0 ? value : value + offset; }

// The declared type of a register that is used as a `type`.
Type checked_register_type(const Context& context, const ptx::Operand& operand, Type type) {
  const Type declared = context.register_type(operand);
  if ((declared == Type::kPred) != (type == Type::kPred) || (declared == Type::kB128) != (type == Type::kB128)) {
    throw InputError(fmt::format("`{}` is a .{} register, not a .{}", operand.name, name(declared), name(type)));
  }
  return declared;
}

Value read_register(Context& context, const ptx::Operand& operand, Type type) {
  const Type declared = checked_register_type(context, operand, type);
  ir::Builder& builder = context.builder();
  const Value whole(builder, builder.get(context.register_of(operand)), declared);
  const Value value = plus_offset(whole.as(type), operand.value);
  return operand.negated && type == Type::kPred ? !value : value;
}

Value read_address_of(Context& context, const ptx::Operand& operand, Type type) {
  const Value address = plus_offset(context.address_of(operand).value, operand.value);
  if (bits(type) < address.bits()) throw Unsupported(fmt::format("a {}-bit address of `{}`", bits(type), operand.name));
  return address.as(type);
}

Value read_scalar(const Operands& op, const Form& form, std::string_view name) {
  const auto& operands = form.row->syntax.operands;
  const auto syntax = std::ranges::find(operands, name, &OperandSyntax::name);
  if (syntax == operands.end() || syntax->shape != OperandSyntax::Shape::kScalar) return {};
  const Operand operand = op[name];
  return operand.present() ? operand.read() : Value{};
}

// The same for the same name and modifiers, in any order.
uint64_t kind_of_meeting(const Form& form) {
  const std::hash<std::string_view> hash;
  uint64_t sum = hash(form.row->syntax.name);
  for (const std::string_view modifier : form.modifiers) sum += hash(modifier);
  return static_cast<uint32_t>(sum);
}

}  // namespace

Value Operand::read() const {
  switch (source_->kind) {
    case kRegister:
      return read_register(*context_, *source_, type_);
    case kInteger:
    case kSingle:
    case kDouble:
      return isa::constant(context_->builder(), type_, ptx::constant_bits(*source_, type_));
    case kSymbol:
      if (const auto special = read_special_register(*context_, *source_)) return special->as(type_);
      [[fallthrough]];
    case kVariable:
      return read_address_of(*context_, *source_, type_);
    case kVector:
      if (size() == 1) return (*this)[0].read();
      [[fallthrough]];
    default:
      throw InputError("expected a register or a constant");
  }
}

void Operand::write(Value value) const {
  if (!present() || source_->kind == kSink) return;
  if (source_->kind == kVector && size() == 1) return (*this)[0].write(value);
  if (source_->kind == kSymbol) throw InputError(fmt::format("`{}` is not a declared register", source_->name));
  if (source_->kind != kRegister) throw InputError("the destination is not a register");
  const Type declared = checked_register_type(*context_, *source_, type_);
  context_->builder().set(context_->register_of(*source_), value.as(type_).as(declared).id());
}

size_t Operand::size() const { return source_->kind == kVector ? source_->parts.size() : 1; }

Operand Operand::operator[](size_t index) const {
  if (index >= size()) throw InputError("this vector has too few elements");
  return source_->kind == kVector ? Operand(*context_, &source_->parts[index], type_) : *this;
}

ir::RegisterId Operand::wide_register() const {
  if (source_->kind != kRegister) throw InputError("expected a .b128 register");
  checked_register_type(*context_, *source_, type_);
  return context_->register_of(*source_);
}

Values Operand::read_vector() const {
  if (size() == 0) throw InputError("this vector is empty");
  ir::Builder& builder = context_->builder();
  Values values;
  for (size_t index = 0; index < size(); ++index) {
    const Operand element = (*this)[index];
    if (type_ != Type::kB128) {
      values.push_back(element.read());
      continue;
    }
    for (const unsigned half : {0, 1}) {
      values.emplace_back(builder, builder.get(element.wide_register() + half), Type::kB64);
    }
  }
  return values;
}

void Operand::write_vector(std::span<const Value> values) const {
  if (!present() || source_->kind == kSink) return;
  const size_t halves = type_ == Type::kB128 ? 2 : 1;
  if (values.size() != size() * halves) {
    throw InputError(fmt::format("expected {} destinations, found {}", values.size() / halves, size()));
  }
  for (size_t index = 0; index < values.size(); ++index) {
    const Operand element = (*this)[index / halves];
    if (halves == 1) {
      element = values[index];
    } else if (element.source().kind != kSink) {
      context_->builder().set(element.wide_register() + index % halves, values[index].id());
    }
  }
}

std::optional<uint64_t> Operand::if_constant() const {
  return present() && source_->kind == kInteger ? std::optional(source_->value) : std::nullopt;
}

uint64_t Operand::constant() const {
  if (const auto value = if_constant()) return *value;
  throw InputError("expected an integer constant");
}

Address Operand::address(abi::Space space) const {
  if (source_->kind != kAddress) throw InputError("expected an address in brackets");
  const ptx::Operand& base = source_->parts[0];
  if (base.kind == kVariable || base.kind == kSymbol) {
    const Address variable = context_->address_of(base);
    return {variable.space, plus_offset(variable.value, base.value)};
  }
  const Operand pointer(*context_, &base, abi::has_wide_addresses(space) ? Type::kU64 : Type::kU32);
  return {space, pointer.read()};
}

Operands::Operands(Context& context, const Form& form, const ptx::Statement& statement)
    : context_(context),
      form_(form),
      statement_(statement),
      d((*this)["d"]),
      p((*this)["p"]),
      a(read_scalar(*this, form, "a")),
      b(read_scalar(*this, form, "b")),
      c(read_scalar(*this, form, "c")) {}

bool Operands::has(std::string_view modifier) const { return std::ranges::count(form_.modifiers, modifier) != 0; }

std::string_view Operands::which(std::initializer_list<std::string_view> choices) const {
  const auto found = std::ranges::find_first_of(form_.modifiers, choices);
  return found == form_.modifiers.end() ? "" : *found;
}

std::span<const std::string_view> Operands::modifiers() const { return form_.modifiers; }

Type Operands::type(size_t index) const { return form_.types.at(index); }

abi::Space Operands::space() const {
  for (const std::string_view modifier : form_.modifiers) {
    if (modifier == "global" || modifier == "const") return abi::Space::kGlobal;
    if (modifier.starts_with("shared")) return abi::Space::kShared;
    if (modifier == "local" || modifier == "param::func") return abi::Space::kLocal;
    if (modifier == "param::entry") return abi::Space::kParam;
    if (modifier == "param") return context_.parameter_space();
  }
  return abi::Space::kGeneric;
}

Operand Operands::operator[](std::string_view name) const {
  const Syntax& syntax = form_.row->syntax;
  size_t spare = statement_.operands.size() - syntax.fewest_operands();
  const ptx::Operand* next = statement_.operands.data();
  const ptx::Operand* second = nullptr;
  for (const OperandSyntax& operand : syntax.operands) {
    const ptx::Operand* source = nullptr;
    if (operand.is_second) {
      source = second;
    } else if (!operand.optional || spare != 0) {
      if (operand.optional) --spare;
      source = next++;
      const bool is_pair = source->kind == kPair;
      second = is_pair ? &source->parts[1] : nullptr;
      if (is_pair) source = source->parts.data();
    }
    if (operand.name == name) return {context_, source, operand.type(form_.types)};
  }
  return {context_, nullptr, Type::kB32};
}

Value Operands::constant(Type type, uint64_t pattern) const { return isa::constant(builder(), type, pattern); }

Value Operands::special(ir::Special which) const { return isa::special(builder(), which); }

Value Operands::carry() const { return {builder(), builder().get(context_.carry_flag()), Type::kPred}; }

void Operands::set_carry(Value predicate) const { builder().set(context_.carry_flag(), predicate.id()); }

Values Operands::call(const ir::ServiceUse& service, std::span<const Value> operands,
                      std::span<const Type> results) const {
  return isa::call(builder(), service, operands, results);
}

Operands::Meeting Operands::meet(Value members, std::span<const Value> values) const {
  Values operands{members};
  operands.insert(operands.end(), values.begin(), values.end());
  std::vector<Type> types;
  for (const Value& operand : operands) types.push_back(operand.type());
  const Values met =
      append(builder(), {.op = ir::Op::kMeet, .operands = ids(operands), .immediate = kind_of_meeting(form_)}, types);
  return {met[0], {met.begin() + 1, met.end()}};
}

}  // namespace gridlock::isa
