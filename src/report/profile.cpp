#include "report/profile.h"

#include <algorithm>

namespace gridlock::report {
namespace {

using enum Count;

double ratio(double value, double unit) { return unit == 0 ? 0 : value / unit; }

}  // namespace

void Counts::add(const Counts& other, double times) {
  for (size_t index = 0; index < values.size(); ++index) values[index] += other.values[index] * times;
}

double Counts::active_lanes() const { return ratio((*this)[kThreadInstructions], (*this)[kWarpInstructions]); }
double Counts::sectors_per_request() const { return ratio(global_sectors(), global_requests()); }
double Counts::wavefronts_per_request() const { return ratio(shared_wavefronts(), shared_requests()); }
double Counts::global_requests() const { return (*this)[kGlobalLoadRequests] + (*this)[kGlobalStoreRequests]; }
double Counts::global_sectors() const { return (*this)[kGlobalLoadSectors] + (*this)[kGlobalStoreSectors]; }
double Counts::shared_requests() const { return (*this)[kSharedLoadRequests] + (*this)[kSharedStoreRequests]; }
double Counts::shared_wavefronts() const { return (*this)[kSharedLoadWavefronts] + (*this)[kSharedStoreWavefronts]; }
double Counts::bank_conflicts() const {
  return (*this)[kSharedLoadConflicts] + (*this)[kSharedStoreConflicts] + (*this)[kAtomicConflicts];
}

// What cannot be added up comes from the process that spent more time.
void Profile::merge(Profile other) {
  if (other.estimated_us * other.launches > estimated_us * launches) std::swap(*this, other);
  launches += other.launches;
  const double share = ratio(other.launches, launches);
  const auto blend = [&](Counts& own, const Counts& theirs) {
    own.add(own, -share);
    own.add(theirs, share);
  };
  const double before = estimated_us;
  estimated_us += (other.estimated_us - estimated_us) * share;
  dram_bytes += (other.dram_bytes - dram_bytes) * share;
  is_exact &= other.is_exact;
  for (Occupancy& occupancy : occupancies) occupancy.estimated_us *= ratio(estimated_us, before);
  blend(counts, other.counts);
  for (Line& line : lines) blend(line.counts, {});
  for (const Line& theirs : other.lines) {
    auto same = std::ranges::find(lines, theirs.where, &Line::where);
    if (same == lines.end()) same = lines.insert(same, {theirs.where});
    same->counts.add(theirs.counts, share);
  }
}

}  // namespace gridlock::report
