// How long things are drawn. These are rough figures, there to keep proportions; only an estimate makes them more.
#pragma once

#include "timeline/chart.h"
#include "timeline/history.h"

namespace gridlock::timeline {

inline constexpr Nanoseconds kLaunchCall = 2000;
inline constexpr Nanoseconds kOtherCall = 500;

// Of a copy, a memset, a callback or a marker.
Nanoseconds duration_of(const Issued& work, const gpu::Gpu& gpu);

// Of the blocks of one launch.
class BlockDurations {
 public:
  // With a profile, they are scaled so that the launch takes its estimated time on an idle GPU.
  BlockDurations(const gpu::Gpu& gpu, const Shape& shape, const std::vector<Ended>& ended,
                 const report::Profile* profile);

  [[nodiscard]] Nanoseconds of(const Ended& block) const;

 private:
  [[nodiscard]] double cycles_of(const Ended& block) const;
  [[nodiscard]] double cycles_alone(const std::vector<Ended>& ended) const;

  uint64_t resident_;
  double cycles_per_instruction_;
  double nanoseconds_per_cycle_;
};

}  // namespace gridlock::timeline
