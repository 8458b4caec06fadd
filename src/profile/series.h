#pragma once

#include <memory>
#include <optional>

#include "engine/launch.h"
#include "profile/estimate.h"
#include "profile/meter.h"
#include "report/sink.h"

namespace gridlock::profile {

// What the launches of one compiled kernel share.
struct Kernel {
  Kernel(const engine::Launch& launch, const Hardware& hardware)
      : program(launch.program), code(program->info(), hardware), stretches(code, launch.needs.registers) {}

  std::shared_ptr<const engine::Program> program;
  Code code;
  Stretches stretches;
};

// Like launches, and their sums so far.
class Series {
 public:
  Series(const gpu::Gpu& model, const Hardware& speeds, Kernel& compiled, const engine::Launch& launch);

  // Without a sample, the time is scaled from the last launch that had one. Returns the instructions modelled.
  double add_launch(const std::vector<SiteSums>& sites, const Totals& totals, std::optional<Sample> sample,
                    double budget);
  void forget_sample() { heaviest_.reset(); }

  [[nodiscard]] uint64_t launches() const { return launches_; }
  [[nodiscard]] double microseconds() const;  // of all of them
  [[nodiscard]] bool is_exact() const { return is_exact_; }
  [[nodiscard]] bool has_sample() const { return heaviest_.has_value(); }
  // Trying other occupancies takes a while.
  [[nodiscard]] report::Profile profile(bool with_occupancies) const;

  const gpu::Gpu gpu;
  const Hardware hardware;
  Kernel& kernel;
  const gpu::BlockNeeds needs;
  const Layout layout;
  const report::LaunchRecord record;

 private:
  void add_counts(report::Profile& profile) const;
  void add_uses(report::Profile& profile) const;
  void add_occupancies(report::Profile& profile) const;

  uint64_t launches_ = 0;
  std::vector<SiteSums> sites_;
  bool is_exact_ = true;
  double cycles_ = 0;
  double work_ = 0;
  double dram_bytes_ = 0;
  Estimate modelled_;  // summed over the launches that had a sample
  double last_cycles_ = 0;
  double last_work_ = 1;
  std::optional<Sample> heaviest_;
  std::optional<Straggler> straggler_;  // the slowest of any launch
};

}  // namespace gridlock::profile
