// The block of a launch that runs the most, which a sample of the blocks is likely to miss.
#pragma once

#include <cstdint>
#include <optional>

namespace gridlock::profile {

struct Straggler {
  uint64_t block = 0;
  double times_the_mean = 0;  // its work in loops
  double cycles = 0;          // rough, from that work alone
  bool escaped_sample = false;
};

// The work that some blocks did in their loops, in instructions of a warp, as the engine counts them.
class LoopWork {
 public:
  void add(uint64_t block, uint64_t work, bool is_traced);
  void add(const LoopWork& other);

  // Nothing if the blocks are much alike. These must be all the `blocks` of a launch.
  [[nodiscard]] std::optional<Straggler> straggler(uint64_t blocks, uint32_t warps, double schedulers) const;

 private:
  uint64_t total_ = 0;
  uint64_t most_ = 0;
  uint64_t block_with_most_ = 0;
  uint64_t most_traced_ = 0;
};

}  // namespace gridlock::profile
