#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "engine/cluster.h"
#include "engine/grid.h"
#include "engine/turn.h"
#include "report/sink.h"

namespace gridlock::engine {

// Contexts that share a GPU take turns on it. A slice ends when all its blocks wait, or after a fixed amount of work.
class TimeSlices {
 public:
  using Parked = std::deque<std::unique_ptr<Cluster>>;

  // After a grid has come or gone.
  void follow(const std::list<Grid>& grids);
  [[nodiscard]] bool is_contended() const { return holder_.has_value(); }
  [[nodiscard]] bool allows(const Grid& grid) const {
    return holder_.value_or(grid.launch.tenant) == grid.launch.tenant;
  }

  void spend(const Turn& turn);
  [[nodiscard]] bool has_expired() const;
  // Whether the slice has a parked cluster that has not waited since anything in it moved.
  [[nodiscard]] bool has_eager(const Parked& parked) const;
  void pass_on(const std::list<Grid>& grids);

  // `next` is about to run. If another context ran on that GPU last, this reports the switch.
  void count_switch(const Grid& next, const std::list<Grid>& grids, const gpu::Gpu& gpu, report::Sink& sink);

 private:
  std::optional<unsigned> holder_;  // the tenant, while any GPU has grids of several
  uint64_t work_ = 0;
  size_t quiet_turns_ = 0;
  std::map<unsigned, unsigned> last_tenants_;  // by device
};

}  // namespace gridlock::engine
