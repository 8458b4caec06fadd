#include "differential/expressions.h"

#include <fmt/format.h>

#include "support/numbers.h"

namespace gridlock::differential {

Expressions::Expressions(Assembler& code, Random& random, const Program& program) : code_(code), random_(random) {
  for (size_t i = 0; i < program.numbers.size(); ++i) {
    const auto parameter = [value = program.numbers[i]](const Thread&) { return value; };
    uniforms.push_back(code.read("ld.param.u32", fmt::format("[n{}]", i), 32, parameter));
  }
  lane = code.read("mov.u32", "%laneid", 32, [](const Thread& thread) { return thread.lane; });
  thread_in_block = linear_place("tid", "ntid", program.block, &Thread::place, thread_places_);
  const Value block = linear_place("ctaid", "nctaid", program.grid, &Thread::block, uniforms);
  thread_in_grid = code.compute("mad.lo.s32", {block, constant(program.block.volume()), thread_in_block});
  thread_places_.insert(thread_places_.end(), {thread_places_[0], lane, thread_in_block, thread_in_grid});

  checksum = code.copy_of(constant(1));
  for (int i = 0; i < 2; ++i) uniform_variables_.push_back(uniforms.emplace_back(code.copy_of(uniform())));
  for (int i = 0; i < 4; ++i) variables.push_back(code.copy_of(random.percent(50) ? uniform() : of_lane()));
  for (int i = 0; i < 2; ++i) {
    wide_variables.push_back(code.compute(random.one_of({"cvt.u64.u32", "cvt.s64.s32"}), {code.copy_of(index())}));
    predicates.push_back(code.compute("setp.lt.u32", {index(), number()}));
  }
}

Value Expressions::linear_place(std::string_view name, std::string_view size_name, Dim3 size, Dim3 Thread::* place,
                                std::vector<Value>& coordinates) {
  const auto coordinate = [&](char axis, uint32_t Dim3::* member) {
    return coordinates.emplace_back(code_.read("mov.u32", fmt::format("%{}.{}", name, axis), 32,
                                               [=](const Thread& thread) { return thread.*place.*member; }));
  };
  const auto extent = [&](char axis, uint32_t value) {
    return code_.read("mov.u32", fmt::format("%{}.{}", size_name, axis), 32, [=](const Thread&) { return value; });
  };
  const Value x = coordinate('x', &Dim3::x);
  const Value y = coordinate('y', &Dim3::y);
  const Value row = code_.compute("mad.lo.s32", {coordinate('z', &Dim3::z), extent('y', size.y), y});
  return code_.compute("mad.lo.s32", {row, extent('x', size.x), x});
}

Value Expressions::number() {
  if (random_.percent(55)) return constant(random_.below(9));
  if (random_.percent(20)) return constant(random_.below(200));
  return constant(
      random_.one_of<int64_t>({-1, -1, -2,  -16, -20,     -32,        15,         16,         31,         32,        33,
                               63, 64, 255, 256, 0x10000, 0x7ffffff0, 0x7fffffff, 0x80000000, 0x7f800000, 0x3f800000}));
}

Value Expressions::uniform() { return random_.percent(35) ? number() : random_.one_of(uniforms); }

Value Expressions::of_lane() {
  Value value = random_.one_of(thread_places_);
  for (unsigned steps = random_.below(3); steps > 0; --steps) {
    const Value small = constant(random_.one_of({1, 2, 3, 4, 5, 8, 16, 32}));
    switch (random_.below(7)) {
      case 0:
        value = code_.compute("mad.lo.s32", {value, number(), uniform()});
        break;
      case 1:
        value = code_.compute("mad.lo.s32", {random_.one_of(thread_places_), uniform(), value});
        break;
      case 2:
        value =
            code_.compute(random_.one_of({"shl.b32", "shr.u32", "shr.s32", "div.u32", "rem.u32", "div.s32", "rem.s32"}),
                          {value, small});
        break;
      case 3:
        value =
            code_.compute(random_.one_of({"and.b32", "or.b32", "xor.b32", "min.u32", "max.s32"}), {value, number()});
        break;
      case 4:
        value = code_.compute("sub.s32", {uniform(), value});
        break;
      default:
        value = code_.compute(random_.one_of({"add.s32", "sub.s32"}), {value, uniform()});
    }
  }
  return value;
}

Value Expressions::index() {
  if (random_.percent(15)) return random_.one_of(uniforms);
  if (random_.percent(65)) return of_lane();
  Value variable = random_.one_of(variables);
  return random_.percent(50) ? variable : code_.compute("add.s32", {variable, of_lane()});
}

Value Expressions::any(unsigned bits) {
  if (bits == 1) return random_.one_of(predicates);
  if (bits == 64) {
    if (random_.percent(40)) return random_.one_of(wide_variables);
    if (random_.percent(20)) return constant(sign_extend(number().constant, 32), 64);
    return code_.compute(random_.one_of({"mul.wide.u32", "mul.wide.s32"}), {index(), number()});
  }
  if (random_.percent(40)) return random_.one_of(variables);
  return random_.percent(50) ? uniform() : index();
}

Value Expressions::condition() {
  switch (random_.below(6)) {
    case 0:
      return uniform_condition();
    case 1:
      return any(1);
    case 2:
      return code_.compute("setp.ne.s32", {code_.compute("and.b32", {index(), number()}), constant(0)});
    case 3:
      return code_.compute(random_.one_of({"setp.lt.u32", "setp.ge.s32"}), {index(), constant(random_.below(48))});
    default:
      const Operation comparison = operation_giving(1);
      return code_.compute(comparison.name, operands_for(comparison));
  }
}

Value Expressions::uniform_condition() {
  return code_.compute(random_.one_of({"setp.lt.u32", "setp.ge.s32", "setp.ne.s32"}),
                       {random_.one_of(uniforms), uniform()});
}

Operation Expressions::operation_giving(unsigned bits) {
  for (;;) {
    Operation operation = random_.one_of(operations());
    if (operation.result_bits == bits) return operation;
  }
}

std::vector<Value> Expressions::operands_for(const Operation& operation) {
  std::vector<Value> operands;
  operands.reserve(operation.operand_bits.size());
  for (const unsigned bits : operation.operand_bits) operands.push_back(any(bits));
  // Division by zero, and overflow in it, are unspecified.
  if (operation.name.starts_with("div") || operation.name.starts_with("rem")) {
    const Value even = code_.compute("and.b32", {operands[1], constant(~1U)});
    operands[1] = code_.compute("or.b32", {even, constant(2U << random_.below(4))});
  }
  return operands;
}

void Expressions::assign_variable() {
  const Value target =
      random_.one_of(*random_.one_of({&variables, &variables, &variables, &wide_variables, &predicates}));
  const Guard guard = random_.percent(15) ? Guard{condition(), random_.percent(50)} : Guard{};
  if (target.bits == 32 && random_.percent(25)) {
    code_.assign(target, "add.s32", {target, uniform()}, guard);
  } else if (target.bits == 32 && random_.percent(30)) {
    code_.assign(target, "mov.b32", {any()}, guard);
  } else {
    const Operation operation = operation_giving(target.bits);
    code_.assign(target, operation.name, operands_for(operation), guard);
  }
}

void Expressions::assign_uniform_variable() {
  code_.assign(random_.one_of(uniform_variables_), random_.one_of({"add.s32", "mul.lo.s32", "xor.b32", "min.s32"}),
               {uniform(), uniform()});
}

void Expressions::use(const Value& value) {
  if (value.bits == 1) {
    use(code_.compute("selp.b32", {constant(3), constant(5), value}));
  } else if (value.bits == 64) {
    use(code_.compute("cvt.u32.u64", {value}));
    use(code_.compute("cvt.u32.u64", {code_.compute("shr.u64", {value, constant(32)})}));
  } else {
    code_.assign(checksum, "mad.lo.s32", {checksum, constant(33), value});
    if (random_.percent(30)) code_.assign(random_.one_of(variables), "mov.b32", {value});
  }
}

}  // namespace gridlock::differential
