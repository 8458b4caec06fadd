#pragma once

#include <vector>

#include "differential/assembler.h"
#include "generated/random.h"

namespace gridlock::differential {

using generated::Random;

// Random values, biased towards those that the compiler reasons about: uniform ones and those linear in the lane.
class Expressions {
 public:
  // Emits the kernel's opening, which fills the registers below.
  Expressions(Assembler& code, Random& random, const Program& program);

  Value number();
  // The same in every thread of the block.
  Value uniform();
  Value index();
  Value any(unsigned bits = 32);
  Value condition();
  Value uniform_condition();

  void assign_variable();
  // Only where the whole block runs together.
  void assign_uniform_variable();
  // Makes the value count towards the result, and perhaps towards later values.
  void use(const Value& value);

  Value lane;
  Value thread_in_block;
  Value thread_in_grid;
  Value checksum;
  std::vector<Value> uniforms;
  std::vector<Value> variables;
  std::vector<Value> wide_variables;
  std::vector<Value> predicates;

 private:
  Value linear_place(std::string_view name, std::string_view size_name, Dim3 size, Dim3 Thread::* place,
                     std::vector<Value>& coordinates);
  Value of_lane();
  Operation operation_giving(unsigned bits);
  std::vector<Value> operands_for(const Operation& operation);

  Assembler& code_;
  Random& random_;
  std::vector<Value> thread_places_;
  std::vector<Value> uniform_variables_;
};

}  // namespace gridlock::differential
