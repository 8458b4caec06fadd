#pragma once

#include <utility>
#include <vector>

#include "interpreter/arithmetic.h"

namespace gridlock::interpreter {

// Runs bytecode on one CPU thread.
class Interpreter {
 public:
  // Does what abi::Entry describes.
  abi::Outcome run(const bytecode::Kernel& kernel, abi::Context& context, std::byte* frames, uint32_t first,
                   uint32_t end, bool fresh);
  // The work done since the last call, in steps of arithmetic.
  uint64_t take_work() { return std::exchange(work_, 0); }

 private:
  class Warp;

  std::vector<Row> rows_;
  std::vector<std::byte> variables_;
  uint64_t work_ = 0;
};

}  // namespace gridlock::interpreter
