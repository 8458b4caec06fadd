#include "isa/elements.h"

namespace gridlock::isa {

Type element_type(Type type) {
  const std::string_view name = ptx::name(type);
  return name.ends_with("x2") ? ptx::type_named(name.substr(0, name.size() - 2)).value_or(Type::kU8) : type;
}

Values elements(Value value) {
  const Type element = element_type(value.type());
  return element == value.type() ? Values{value} : unpack(value, element);
}

Values sources(const Operands& op) {
  Values found{op.a};
  if (op["b"].present()) found.push_back(op.b);
  if (op["c"].present()) found.push_back(op.c);
  return found;
}

}  // namespace gridlock::isa
