// From a few SMs' blocks to the time of a whole launch.
#pragma once

#include <vector>

#include "gpu/occupancy.h"
#include "profile/l2_contents.h"
#include "profile/sm.h"
#include "profile/straggler.h"

namespace gridlock::profile {

// How a grid lies on the SMs.
struct Layout {
  Layout(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs, uint64_t grid_blocks, uint32_t cluster_blocks);

  uint64_t blocks;
  uint32_t warps;          // of a block
  uint32_t sms;            // that it can use
  uint32_t resident;       // blocks on an SM at once
  uint32_t most_resident;  // with no shared memory and few registers
  uint64_t of_busiest_sm;
  uint32_t shared_bytes;  // that an SM sets aside

  [[nodiscard]] bool is_one_wave() const { return of_busiest_sm <= resident; }
  // For each SM that is to be modelled, the numbers of its blocks.
  [[nodiscard]] std::vector<std::vector<uint64_t>> choose_blocks() const;
};

// What was counted over a whole launch.
struct Totals {
  double work = 0;
  double dram_reads = 0;  // bytes
  double dram_writes = 0;
  double asked_reads = 0;
  double asked_writes = 0;
  double atomic_cycles = 0;
  double atomic_requests = 0;
  std::optional<Straggler> straggler;

  // `stored_bytes` are those that the lanes wrote.
  void set_traffic(const L2Traffic& traffic, double stored_bytes, const Hardware& hardware);
  // No schedule is faster.
  [[nodiscard]] double least_cycles(const Hardware& hardware) const;
};

struct Sample {
  std::vector<std::vector<BlockTrace>> sms;
  size_t slots = 0;
  Totals totals;
};

struct Estimate {
  double cycles = 0;  // without the launch itself
  UnitCycles busy;    // of the mean SM
  std::vector<double> warp_cycles;
  double simulated_work = 0;
};

// With `resident` blocks on an SM at once. The model runs about `budget` instructions, and the rest is scaled.
Estimate estimate(const Code& code, const Hardware& hardware, const Layout& layout, const Sample& sample,
                  uint32_t resident, double budget);

}  // namespace gridlock::profile
