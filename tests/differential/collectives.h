#pragma once

#include "differential/accesses.h"

namespace gridlock::differential {

// Random instructions that involve other threads. Every lane in `mask` must reach them, or exit.
class Collectives {
 public:
  Collectives(Assembler& code, Random& random, Expressions& values, Accesses& accesses, uint32_t block_threads)
      : code_(code), random_(random), values_(values), accesses_(accesses), block_threads_(block_threads) {}

  Value ballot(const Value& predicate, const Value& mask);
  void in_warp(const Value& mask);
  // Only where the whole block runs together.
  void in_block();
  void block_barrier();

 private:
  void warp_barrier(const Value& mask);
  Value is_present(const Value& lane, const Value& mask);
  void vote(const Value& mask);
  void reduce(const Value& mask);
  void shuffle(const Value& mask);
  void exchange_in_warp(const Value& mask);
  void count_in_block();
  void exchange_in_block();

  Assembler& code_;
  Random& random_;
  Expressions& values_;
  Accesses& accesses_;
  uint32_t block_threads_;
};

}  // namespace gridlock::differential
