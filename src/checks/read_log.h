#pragma once

#include <vector>

#include "checks/record.h"

namespace gridlock::checks {

// A block's reads of shared memory since its last barrier, for as long as it has done nothing else there. Between most
// pairs of barriers that stays so, and the reads need never be compared with anything.
class ReadLog {
 public:
  struct Read {
    // NOLINTNEXTLINE(modernize-use-equals-default): that would zero it, which costs as much as filling it in
    Read() {}
    PerLane<uint32_t> addresses;
    Record record;
    uint32_t bytes;
    LaneMask lanes;
  };

  [[nodiscard]] bool is_full() const { return reads_.size() == kMostReads; }
  Read& add() { return reads_.emplace_back(); }
  [[nodiscard]] const std::vector<Read>& reads() const { return reads_; }
  void clear() { reads_.clear(); }

 private:
  static constexpr size_t kMostReads = 4096;

  std::vector<Read> reads_;
};

}  // namespace gridlock::checks
