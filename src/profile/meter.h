// Counts, for any block: how often each site runs, and what its requests cost.
#pragma once

#include <array>
#include <vector>

#include "profile/code.h"
#include "profile/l2_contents.h"
#include "profile/requests.h"
#include "profile/straggler.h"
#include "report/profile.h"

namespace gridlock::profile {

// The tallies that counted code runs down, and what they were wound up with.
class Tallies {
 public:
  // Each access calls out at its first request, and with `at_marks` so does each mark.
  Tallies(const Code& code, bool at_marks);

  static constexpr int64_t kNever = int64_t{1} << 60;

  [[nodiscard]] abi::Tally* data() { return tallies_.data(); }
  // After a call: the next comes once `times` have been passed over.
  void skip(uint32_t site, int64_t times) {
    granted_[site] += times - tallies_[site].left;
    tallies_[site].left = skipped_[site] = times;
  }
  // How many requests the one that is calling stands for.
  [[nodiscard]] uint32_t weight(uint32_t site) const { return skipped_[site] + 1; }
  [[nodiscard]] uint64_t runs(uint32_t site) const { return granted_[site] - tallies_[site].left; }
  [[nodiscard]] uint64_t lanes(uint32_t site) const { return tallies_[site].lanes; }
  [[nodiscard]] double work(const Code& code) const;

 private:
  std::vector<abi::Tally> tallies_;
  std::vector<int64_t> granted_;
  std::vector<int64_t> skipped_;
};

// Over some requests of one site.
struct RequestSums {
  uint64_t count = 0;
  uint64_t global = 0;
  uint64_t sectors = 0;
  uint64_t excess_sectors = 0;
  uint64_t transactions = 0;
  uint64_t shared = 0;
  uint64_t wavefronts = 0;
  uint64_t conflicts = 0;
  uint64_t local = 0;
  uint64_t global_bytes = 0;

  void add(const RequestSums& other);
};

struct SiteSums {
  uint64_t runs = 0;
  uint64_t lanes = 0;
  RequestSums exact;    // of requests that were measured one after another
  RequestSums sampled;  // these stand for all the rest

  void add(const SiteSums& other);
  [[nodiscard]] bool is_exact() const { return exact.count + sampled.count == runs; }
  // One field, for all the runs.
  [[nodiscard]] double total(uint64_t RequestSums::* field) const;
  [[nodiscard]] report::Counts counts(const Code& code, uint32_t number) const;
};

// How long global atomics keep the busiest parts of L2 busy.
class Contention {
 public:
  void add(const Access& access, const AccessRole& role, const Hardware& hardware, double weight);
  void add(const Contention& other);
  [[nodiscard]] double cycles(const Hardware& hardware) const;

 private:
  struct Bucket {
    double of_slice = 0;
    double of_sector = 0;
  };
  std::vector<Bucket> buckets_;  // by a hash; none until the first atomic
};

// What one CPU thread measures of one launch.
struct Meter {
  explicit Meter(const Code& code) : tallies(code, false), sites(code.info.sites.size()) {}

  // `weight` is how many requests this one stands for.
  void measure(const Code& code, const Hardware& hardware, uint32_t number, abi::Space space, const Access& access,
               uint32_t weight);

  Tallies tallies;
  std::vector<SiteSums> sites;  // without their runs and lanes
  Touches touches;
  Contention contention;
  LoopWork loop_work;
  uint64_t stored_by_services = 0;  // bytes
};

}  // namespace gridlock::profile
