// What `gridlock profile` knows about like launches. Every figure is the mean for one launch.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/source_line.h"

namespace gridlock::report {

enum class Count : uint8_t {
#define COUNT(constant, name) constant,
#include "report/counts.inc"
#undef COUNT
};

inline constexpr std::array kCountNames = {
#define COUNT(constant, name) std::string_view(name),
#include "report/counts.inc"
#undef COUNT
};

struct Counts {
  std::array<double, kCountNames.size()> values{};

  double& operator[](Count count) { return values[static_cast<size_t>(count)]; }
  double operator[](Count count) const { return values[static_cast<size_t>(count)]; }
  void add(const Counts& other, double times = 1);

  // Each is 0 if there is nothing to divide by.
  [[nodiscard]] double active_lanes() const;
  [[nodiscard]] double sectors_per_request() const;
  [[nodiscard]] double wavefronts_per_request() const;

  [[nodiscard]] double global_requests() const;
  [[nodiscard]] double global_sectors() const;
  [[nodiscard]] double shared_requests() const;
  [[nodiscard]] double shared_wavefronts() const;
  [[nodiscard]] double bank_conflicts() const;
};

struct Profile {
  struct Line {
    SourceLine where;
    Counts counts;
    double time_share = 0;  // of all that warps spend issuing and waiting
  };
  struct Use {
    std::string unit;  // "DRAM"
    double share = 0;  // of the time that the kernel runs
  };
  struct Occupancy {
    uint32_t blocks_per_sm = 0;
    double estimated_us = 0;
    std::string needs;  // "at most 113 KiB of shared memory per block"; empty if that many fit
  };

  uint64_t launches = 0;  // that these are the means of
  double estimated_us = 0;
  std::string bound;
  bool is_calibrated = false;
  bool is_exact = true;  // if not, sectors and wavefronts are scaled from samples
  double waves = 0;
  Counts counts;
  double dram_bytes = 0;
  std::vector<Use> uses;  // the busiest first
  std::vector<Line> lines;
  std::vector<Occupancy> occupancies;
  std::vector<std::string> advice;

  // Adds the like launches of another process.
  void merge(Profile other);
};

}  // namespace gridlock::report
