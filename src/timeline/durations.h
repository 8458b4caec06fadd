// How long things are drawn. These are rough figures, there to keep proportions; only an estimate makes them more.
#pragma once

#include "timeline/chart.h"
#include "timeline/history.h"

namespace gridlock::timeline {

inline constexpr Nanoseconds kLaunchCall = 2000;
inline constexpr Nanoseconds kOtherCall = 500;

// Of a copy, a memset, a callback or a marker.
Nanoseconds duration_of(const Issued& work, const gpu::Gpu& gpu);

// How many nanoseconds a cycle is drawn as, by shape. With a profile, like launches keep their proportions and take its
// estimate on average.
std::vector<double> cycle_lengths(const History& history, const gpu::Gpu& gpu,
                                  const std::vector<const report::Profile*>& profiles);

// Of the blocks of one launch.
class BlockDurations {
 public:
  BlockDurations(const gpu::Gpu& gpu, const Shape& shape, double nanoseconds_per_cycle);

  [[nodiscard]] Nanoseconds of(const Ended& block) const;
  // Of the whole launch, on an idle GPU.
  [[nodiscard]] double cycles_alone(const std::vector<Ended>& ended) const;

 private:
  [[nodiscard]] double cycles_of(const Ended& block) const;

  uint64_t resident_;
  double cycles_per_instruction_;
  double nanoseconds_per_cycle_;
};

}  // namespace gridlock::timeline
