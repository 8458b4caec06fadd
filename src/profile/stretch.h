// Straight machine code: segments that the assembler has joined, in the order in which it would issue them.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "profile/code.h"

namespace gridlock::profile {

// A warp keeps the time at which each value is ready in a slot: one for each register, then one for each instruction
// of its stretch.
struct Stretch {
  struct Instruction {
    const Operation* operation = nullptr;
    uint32_t part = 0;  // which of the segments it is from
    uint32_t slot = 0;
    uint32_t first_source = 0;
    uint32_t end_source = 0;
  };
  struct Export {
    uint32_t to;
    uint32_t from;
  };

  std::vector<Instruction> instructions;
  std::vector<uint32_t> sources;  // slots
  std::vector<Export> exports;    // to registers, at the end
};

class Stretches {
 public:
  // `registers` is what a thread has, which limits how many loads can be under way.
  Stretches(const Code& code, uint32_t registers) : code_(code), registers_(registers) {}

  const Stretch& of(const std::vector<uint32_t>& segments);
  [[nodiscard]] size_t slots() const { return code_.registers.size() + longest_; }

 private:
  const Code& code_;
  uint32_t registers_;
  std::map<std::vector<uint32_t>, Stretch> known_;
  size_t longest_ = 0;
};

}  // namespace gridlock::profile
