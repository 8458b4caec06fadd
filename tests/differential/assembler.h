#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "differential/oracle.h"

namespace gridlock::differential {

// An instruction that only computes.
struct Operation {
  std::string_view name;
  unsigned result_bits;
  std::vector<unsigned> operand_bits;
  uint64_t (*meaning)(uint64_t a, uint64_t b, uint64_t c);
};

std::span<const Operation> operations();

Value constant(uint64_t value, unsigned bits = 32);

struct Label {
  std::string name;
  std::shared_ptr<size_t> position;
};

// A predicate in front of an instruction, or none.
struct Guard {
  std::optional<Value> predicate;
  bool negated = false;
};

// Appends instructions to a program, each as PTX and as its meaning.
class Assembler {
 public:
  explicit Assembler(Program& program) : program_(program) {}

  Value new_register(unsigned bits = 32);
  Label new_label();

  void emit(const std::string& text, std::function<void(Thread&)> run, const Guard& guard = {});
  void meet(const std::string& text, Meeting meeting);
  void assign(const Value& target, std::string_view operation, std::vector<Value> operands, const Guard& guard = {});
  // The same, into a new register.
  Value compute(std::string_view operation, std::vector<Value> operands);
  Value copy_of(const Value& value);
  // An instruction whose one source is not a register: a parameter, a special register or a variable's address.
  Value read(std::string_view opcode, std::string_view source, unsigned bits,
             const std::function<uint64_t(const Thread&)>& value);

  void place(const Label& label);
  void jump(const Label& label, const Guard& guard = {});
  void exit(const Guard& guard = {});

 private:
  Program& program_;
  unsigned labels_ = 0;
};

}  // namespace gridlock::differential
