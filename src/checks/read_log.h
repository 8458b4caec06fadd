#pragma once

#include <cstdint>
#include <vector>

#include "support/lanes.h"

namespace gridlock::checks {

// A block's reads of shared memory since its last barrier, for as long as it has done nothing else there. Between most
// pairs of barriers that stays so, and the reads need never be compared with anything.
class ReadLog {
 public:
  struct Read {
    // NOLINTNEXTLINE(modernize-use-equals-default): that would zero it, which costs as much as filling it in
    Read() {}
    PerLane<uint16_t> addresses;  // without their `low_zeros`
    uint32_t site;
    uint32_t time;
    LaneMask lanes;
    uint8_t warp;
    uint8_t bytes;
  };

  // A read is kept small, so that the log stays in the CPU's first cache.
  static unsigned low_zeros(uint32_t bytes) { return bytes >= sizeof(uint32_t) ? 2 : 0; }
  static bool can_hold(uint32_t bytes, uint32_t shared_end) { return shared_end >> low_zeros(bytes) < 1U << 16; }

  [[nodiscard]] bool is_full() const { return reads_.size() == kMostReads; }
  Read& add() { return reads_.emplace_back(); }
  [[nodiscard]] const std::vector<Read>& reads() const { return reads_; }
  void clear() { reads_.clear(); }

 private:
  static constexpr size_t kMostReads = 4096;

  std::vector<Read> reads_;
};

}  // namespace gridlock::checks
