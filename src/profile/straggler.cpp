#include "profile/straggler.h"

#include <algorithm>

namespace gridlock::profile {
namespace {

constexpr double kLeastTimesTheMean = 4;
constexpr double kCyclesBetweenInstructions = 2;  // of one warp that does not wait for memory

}  // namespace

void LoopWork::add(uint64_t block, uint64_t work, bool is_traced) {
  LoopWork one;
  one.total_ = one.most_ = work;
  one.block_with_most_ = block;
  one.most_traced_ = is_traced ? work : 0;
  add(one);
}

// Of equal blocks the first counts, in whatever order they ended.
void LoopWork::add(const LoopWork& other) {
  total_ += other.total_;
  most_traced_ = std::max(most_traced_, other.most_traced_);
  if (other.most_ < most_ || (other.most_ == most_ && other.block_with_most_ > block_with_most_)) return;
  most_ = other.most_;
  block_with_most_ = other.block_with_most_;
}

std::optional<Straggler> LoopWork::straggler(uint64_t blocks, uint32_t warps, double schedulers) const {
  const double mean = static_cast<double>(total_) / blocks;
  if (most_ <= kLeastTimesTheMean * mean) return std::nullopt;
  return Straggler{.block = block_with_most_,
                   .times_the_mean = most_ / mean,
                   .cycles = most_ * std::max(kCyclesBetweenInstructions / warps, 1 / schedulers),
                   .escaped_sample = most_ > 2 * most_traced_};
}

}  // namespace gridlock::profile
