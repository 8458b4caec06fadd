// One SM's way to memory: its L1 cache, and its share of L2 and DRAM.
#pragma once

#include <array>
#include <vector>

#include "profile/trace.h"

namespace gridlock::profile {

// Serves whoever comes first.
struct Queue {
  double free = 0;
  double busy = 0;

  // Returns when the service starts.
  double take(double at, double cycles) {
    const double start = std::max(free, at);
    free = start + cycles;
    busy += cycles;
    return start;
  }
};

struct MemoryConditions {
  double share = 1;  // of all the GPU's requests, and so of its bandwidth
  uint32_t l1_bytes = 0;
  // Bytes of DRAM for each byte asked for, as the whole launch has it.
  double read_misses = 0;
  double write_misses = 0;
  double atomic_cycles = 0;  // of the busiest part of L2, for each atomic request
};

class MemoryPath {
 public:
  struct Outcome {
    double issued;  // a full queue holds the warp up
    double done;
  };

  MemoryPath(const Hardware& hardware, const MemoryConditions& conditions);

  Outcome serve(const Request& request, std::span<const Line> lines, const Operation& operation, double now);
  // When the last write has arrived.
  [[nodiscard]] double drained() const { return drained_; }

  Queue l1;  // and shared memory
  Queue constants;
  Queue port_in, port_out;
  Queue l2_reads, l2_writes;
  Queue dram;

 private:
  struct Way {
    uint64_t line = 0;
    double ready = 0;
    uint32_t used = 0;
    uint32_t sectors = 0;
  };
  static constexpr size_t kWays = 4;

  Way& way_of(uint64_t line);
  double read(const Request& request, std::span<const Line> lines, bool uses_l1, double now);
  double fetch(uint32_t lines, uint32_t sectors, bool may_miss, double now);
  double write(const Request& request, std::span<const Line> lines, double now);
  double luck();

  const Hardware& hardware_;
  MemoryConditions conditions_;
  std::vector<std::array<Way, kWays>> sets_;
  std::vector<Way*> filling_;
  Queue atomics_;
  uint32_t uses_ = 0;
  double dram_debt_ = 0;  // bytes that this SM's reads so far should have had from DRAM
  double drained_ = 0;
  uint32_t random_ = 1;
};

}  // namespace gridlock::profile
