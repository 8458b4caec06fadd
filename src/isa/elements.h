// Packed types such as f16x2, on whose elements an instruction works one by one.
#pragma once

#include <concepts>

#include "isa/operands.h"

namespace gridlock::isa {

// `type` itself, unless it is packed.
Type element_type(Type type);

// Lowest first.
Values elements(Value value);

// The operands a, b and c, as far as the instruction has them.
Values sources(const Operands& op);

// Sets d from `compute`, which gets one element of each input.
void for_each_element(Operands& op, const Values& inputs, std::invocable<Values> auto compute) {
  std::vector<Values> rows(op.a.bits() / ptx::bits(element_type(op.a.type())));
  for (const Value& source : inputs) {
    auto row = rows.begin();
    for (const Value& element : elements(source)) (row++)->push_back(element);
  }
  Values results;
  for (const Values& row : rows) results.push_back(compute(row));
  op.d = results.size() == 1 ? results[0] : pack(results, op.d.type());
}

void for_each_element(Operands& op, std::invocable<Values> auto compute) { for_each_element(op, sources(op), compute); }

}  // namespace gridlock::isa
