#include "differential/assembler.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "support/numbers.h"

namespace gridlock::differential {
namespace {

int64_t s32(uint64_t bits) { return static_cast<int32_t>(bits); }
int64_t s64(uint64_t bits) { return static_cast<int64_t>(bits); }
float f32(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }
uint32_t bits_of(float value) { return std::isnan(value) ? 0x7fffffff : std::bit_cast<uint32_t>(value); }

#define MEANS(...) \
  [](uint64_t a, [[maybe_unused]] uint64_t b, [[maybe_unused]] uint64_t c) -> uint64_t { return __VA_ARGS__; }

const std::vector<Operation> kOperations = {
    {"mov.b32", 32, {32}, MEANS(a)},
    {"add.s32", 32, {32, 32}, MEANS(a + b)},
    {"sub.s32", 32, {32, 32}, MEANS(a - b)},
    {"neg.s32", 32, {32}, MEANS(-a)},
    {"mul.lo.s32", 32, {32, 32}, MEANS(b * a)},
    {"mad.lo.s32", 32, {32, 32, 32}, MEANS(c + a * b)},
    {"mul.hi.u32", 32, {32, 32}, MEANS((a * b) >> 32)},
    {"div.u32", 32, {32, 32}, MEANS(b == 0 ? ~0U : a / b)},
    {"rem.u32", 32, {32, 32}, MEANS(b == 0 ? ~0U : a % b)},
    {"div.s32", 32, {32, 32}, MEANS(b == 0 ? -1 : s32(a) / s32(b))},
    {"rem.s32", 32, {32, 32}, MEANS(b == 0 ? -1 : s32(a) % s32(b))},
    {"abs.s32", 32, {32}, MEANS(std::abs(s32(a)))},
    {"clz.b32", 32, {32}, MEANS(std::countl_zero(a) - 32)},
    {"min.u32", 32, {32, 32}, MEANS(std::min(a, b))},
    {"max.u32", 32, {32, 32}, MEANS(std::max(a, b))},
    {"min.s32", 32, {32, 32}, MEANS(std::min(s32(a), s32(b)))},
    {"max.s32", 32, {32, 32}, MEANS(std::max(s32(a), s32(b)))},
    {"and.b32", 32, {32, 32}, MEANS(b & a)},
    {"or.b32", 32, {32, 32}, MEANS(a | b)},
    {"xor.b32", 32, {32, 32}, MEANS(a ^ b)},
    {"not.b32", 32, {32}, MEANS(~a)},
    {"shl.b32", 32, {32, 32}, MEANS(b < 32 ? a << b : 0)},
    {"shr.u32", 32, {32, 32}, MEANS(b < 32 ? a >> b : 0)},
    {"shr.s32", 32, {32, 32}, MEANS(s32(a) >> std::min<uint64_t>(b, 31))},
    {"popc.b32", 32, {32}, MEANS(std::popcount(a))},
    {"selp.b32", 32, {32, 32, 1}, MEANS(c != 0 ? a : b)},
    {"cvt.u32.u64", 32, {64}, MEANS(a)},
    {"cvt.rn.f32.s32", 32, {32}, MEANS(bits_of(static_cast<float>(s32(a))))},
    {"add.rn.f32", 32, {32, 32}, MEANS(bits_of(f32(a) + f32(b)))},
    {"fma.rn.f32", 32, {32, 32, 32}, MEANS(bits_of(std::fma(f32(a), f32(b), f32(c))))},

    {"mov.b64", 64, {64}, MEANS(a)},
    {"add.s64", 64, {64, 64}, MEANS(a + b)},
    {"sub.s64", 64, {64, 64}, MEANS(a - b)},
    {"mul.lo.s64", 64, {64, 64}, MEANS(b * a)},
    {"xor.b64", 64, {64, 64}, MEANS(a ^ b)},
    {"shl.b64", 64, {64, 32}, MEANS(b < 64 ? a << b : 0)},
    {"shr.u64", 64, {64, 32}, MEANS(b < 64 ? a >> b : 0)},
    {"shr.s64", 64, {64, 32}, MEANS(s64(a) >> std::min<uint64_t>(b, 63))},
    {"and.b64", 64, {64, 64}, MEANS(b & a)},
    {"mad.wide.s32", 64, {32, 32, 64}, MEANS(s32(a) * s32(b) + c)},
    {"selp.b64", 64, {64, 64, 1}, MEANS(c != 0 ? a : b)},
    {"mul.wide.u32", 64, {32, 32}, MEANS(b * a)},
    {"mul.wide.s32", 64, {32, 32}, MEANS(s32(a) * s32(b))},
    {"cvt.u64.u32", 64, {32}, MEANS(a)},
    {"cvt.s64.s32", 64, {32}, MEANS(s32(a))},

    {"setp.eq.s32", 1, {32, 32}, MEANS(a == b)},
    {"setp.ne.s32", 1, {32, 32}, MEANS(a != b)},
    {"setp.lt.u32", 1, {32, 32}, MEANS(a < b)},
    {"setp.ge.u32", 1, {32, 32}, MEANS(a >= b)},
    {"setp.gt.u32", 1, {32, 32}, MEANS(a > b)},
    {"setp.lt.s32", 1, {32, 32}, MEANS(s32(a) < s32(b))},
    {"setp.le.s32", 1, {32, 32}, MEANS(s32(a) <= s32(b))},
    {"setp.ge.s32", 1, {32, 32}, MEANS(s32(a) >= s32(b))},
    {"setp.lt.u64", 1, {64, 64}, MEANS(a < b)},
    {"setp.ge.s64", 1, {64, 64}, MEANS(s64(a) >= s64(b))},
    {"and.pred", 1, {1, 1}, MEANS(b & a)},
    {"or.pred", 1, {1, 1}, MEANS(a | b)},
    {"xor.pred", 1, {1, 1}, MEANS(a ^ b)},
    {"not.pred", 1, {1}, MEANS(~a)},
};

const Operation& operation_named(std::string_view name) {
  const auto found = std::ranges::find(kOperations, name, &Operation::name);
  if (found == kOperations.end()) throw std::logic_error(fmt::format("no operation {}", name));
  return *found;
}

}  // namespace

std::span<const Operation> operations() { return kOperations; }

Value constant(uint64_t value, unsigned bits) {
  return {.text = std::to_string(sign_extend(value, bits)), .bits = bits, .constant = value & low_bits(bits)};
}

Value Assembler::new_register(unsigned bits) {
  const size_t slot = program_.registers.size();
  const char kind = bits == 1 ? 'p' : bits == 32 ? 'r' : 'd';
  return program_.registers.emplace_back(Value{fmt::format("%{}{}", kind, slot), bits, slot});
}

Label Assembler::new_label() { return {fmt::format("L{}", labels_++), std::make_shared<size_t>()}; }

void Assembler::emit(const std::string& text, std::function<void(Thread&)> run, const Guard& guard) {
  if (!guard.predicate) {
    program_.instructions.push_back({fmt::format("  {};", text), std::move(run)});
    return;
  }
  emit(fmt::format("@{}{} {}", guard.negated ? "!" : "", guard.predicate->text, text), [guard, run](Thread& thread) {
    if ((thread[*guard.predicate] != 0) != guard.negated) run(thread);
  });
}

void Assembler::meet(const std::string& text, Meeting meeting) {
  program_.instructions.push_back({.text = fmt::format("  {};", text), .meeting = std::move(meeting)});
}

void Assembler::assign(const Value& target, std::string_view operation, std::vector<Value> operands,
                       const Guard& guard) {
  std::string text = fmt::format("{} {}", operation, target.text);
  for (const Value& operand : operands) {
    const bool is_float = !operand.slot && operation.ends_with(".f32");
    text += ", " + (is_float ? fmt::format("0f{:08x}", operand.constant) : operand.text);
  }
  operands.resize(3);
  const auto run = [target, operands, meaning = operation_named(operation).meaning](Thread& thread) {
    thread.set(target, meaning(thread[operands[0]], thread[operands[1]], thread[operands[2]]));
  };
  emit(text, run, guard);
}

Value Assembler::compute(std::string_view operation, std::vector<Value> operands) {
  Value target = new_register(operation_named(operation).result_bits);
  assign(target, operation, std::move(operands));
  return target;
}

Value Assembler::copy_of(const Value& value) { return compute(value.bits == 64 ? "mov.b64" : "mov.b32", {value}); }

Value Assembler::read(std::string_view opcode, std::string_view source, unsigned bits,
                      const std::function<uint64_t(const Thread&)>& value) {
  Value target = new_register(bits);
  emit(fmt::format("{} {}, {}", opcode, target.text, source),
       [target, value](Thread& thread) { thread.set(target, value(thread)); });
  return target;
}

void Assembler::place(const Label& label) {
  *label.position = program_.instructions.size();
  program_.instructions.push_back({label.name + ":", [](Thread&) {}});
}

void Assembler::jump(const Label& label, const Guard& guard) {
  emit("bra " + label.name, [position = label.position](Thread& thread) { thread.next = *position; }, guard);
}

void Assembler::exit(const Guard& guard) {
  emit("ret", [](Thread& thread) { thread.exited = true; }, guard);
}

}  // namespace gridlock::differential
