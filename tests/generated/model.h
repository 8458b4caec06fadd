// Explores every state of a waiting program. It is written from CUDA's rules, and shares no code with gridlock.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "generated/program.h"

namespace gridlock::generated {

enum class Order { kIndex, kAny };

enum class Verdict {
  kAlwaysPasses,
  kAlwaysHangs,
  kDependsOnSchedule,
  kUnspecified,  // a barrier with a count waits for a warp that has exited
  kTooLarge,
};

struct Judgement {
  Verdict verdict;
  std::set<std::vector<uint32_t>> final_memories;  // the global words after each schedule that ends
  std::set<std::string> causes;                    // those that a report of a hang may name
};

Judgement judge(const Program& program, Order order);

}  // namespace gridlock::generated
