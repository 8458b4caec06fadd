#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <thread>

#include "profile/series.h"
#include "profile/tracer.h"

namespace gridlock::profile {

// One launch, while it runs.
class Measurement {
 public:
  struct TracedBlock {
    TracedBlock(const Series& series, uint64_t number, double most_work)
        : tallies(series.kernel.code, true),
          tracer(series.kernel.code, series.hardware, number, series.layout.warps, most_work) {}

    Tallies tallies;
    Tracer tracer;
    uint64_t start_clock = 0;
    uint64_t cycles_passed = 0;
  };

  struct Result {
    std::vector<SiteSums> sites;
    Totals totals;
    std::optional<Sample> sample;
  };

  // It traces about `traced_work` instructions for each SM; with 0, none.
  Measurement(Series& its_series, L2Contents& l2, uint64_t epoch, double traced_work);

  // Any thread may call this. Null if the block is not traced.
  [[nodiscard]] TracedBlock* traced(uint64_t block);
  // These need a lock.
  Meter& meter_of_this_thread();
  void pass_touches_on(Meter& meter);
  Result finish();

  Series& series;

 private:
  Sample take_sample(const Totals& totals);

  L2Contents& l2_;
  uint64_t epoch_;
  L2Traffic traffic_;
  std::vector<std::vector<uint64_t>> chosen_;
  std::map<uint64_t, TracedBlock> traced_;
  std::bitset<4096> may_be_traced_;  // by the low bits of the number, to spare most blocks a search
  std::map<std::thread::id, Meter> meters_;
};

}  // namespace gridlock::profile
