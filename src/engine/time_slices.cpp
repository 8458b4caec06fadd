#include "engine/time_slices.h"

#include <algorithm>
#include <utility>

namespace gridlock::engine {
namespace {

// About the two milliseconds of a real slice, for one warp.
constexpr uint64_t kWorkPerSlice = 4'000'000;

bool shares_gpu(const Grid& one, const Grid& other) {
  return one.launch.device == other.launch.device && one.launch.tenant != other.launch.tenant;
}

// An SM that holds any block is saved whole: its registers and its shared memory.
uint64_t bytes_to_save(unsigned tenant, const std::list<Grid>& grids, const gpu::Gpu& gpu) {
  uint64_t resident = 0;
  for (const Grid& grid : grids) {
    if (grid.launch.tenant == tenant && grid.taken > 0 && !grid.launch.is_stand_in)
      resident += grid.scheduler->placed(grid.id) - grid.finished;
  }
  return std::min<uint64_t>(resident, gpu.sms) * (gpu.arch.regs_per_sm * sizeof(uint32_t) + gpu.arch.smem_per_sm);
}

}  // namespace

void TimeSlices::follow(const std::list<Grid>& grids) {
  // A GPU's first tenant has its number, so any pair that shares one includes a later tenant.
  const bool contended = std::ranges::any_of(grids, [&](const Grid& grid) {
    return grid.launch.tenant != grid.launch.device &&
           std::ranges::any_of(grids, [&](const Grid& other) { return shares_gpu(grid, other); });
  });
  if (contended == is_contended()) return;
  holder_ = contended ? std::optional(grids.front().launch.tenant) : std::nullopt;
  work_ = quiet_turns_ = 0;
}

void TimeSlices::spend(const Turn& turn) {
  const bool waited = !turn.moved && !turn.behind;
  quiet_turns_ = waited ? quiet_turns_ + 1 : 0;
  if (!waited) work_ += turn.work + 1;
}

bool TimeSlices::has_expired() const { return work_ >= kWorkPerSlice; }

bool TimeSlices::has_eager(const Parked& parked) const {
  return std::cmp_less(quiet_turns_,
                       std::ranges::count_if(parked, [&](const auto& cluster) { return allows(cluster->grid()); }));
}

// Round the tenants, by number.
void TimeSlices::pass_on(const std::list<Grid>& grids) {
  const auto distance = [&](const Grid& grid) { return grid.launch.tenant - *holder_ - 1; };
  holder_ = std::ranges::min_element(grids, {}, distance)->launch.tenant;
  work_ = quiet_turns_ = 0;
}

void TimeSlices::count_switch(const Grid& next, const std::list<Grid>& grids, const gpu::Gpu& gpu, report::Sink& sink) {
  const Launch& launch = next.launch;
  if (launch.is_stand_in) return;
  const unsigned last =
      std::exchange(last_tenants_.try_emplace(launch.device, launch.tenant).first->second, launch.tenant);
  if (last != launch.tenant) sink.context_switched(bytes_to_save(last, grids, gpu));
}

}  // namespace gridlock::engine
