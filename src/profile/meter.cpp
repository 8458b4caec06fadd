#include "profile/meter.h"

#include <bit>

#include "profile/tracer.h"
#include "support/numbers.h"

namespace gridlock::profile {
namespace {

using Kind = abi::Site::Kind;
using enum report::Count;

constexpr unsigned kBucketBits = 10;
constexpr uint64_t kSliceBytes = 512;  // neighbouring bytes that one slice of L2 holds
constexpr uint32_t kMostTouchesOfARequest = 4;

constexpr std::array kFields = {&RequestSums::count,          &RequestSums::global,       &RequestSums::sectors,
                                &RequestSums::excess_sectors, &RequestSums::transactions, &RequestSums::shared,
                                &RequestSums::wavefronts,     &RequestSums::conflicts,    &RequestSums::local,
                                &RequestSums::global_bytes};

size_t bucket_of(uint64_t key) { return key * 0x9e3779b97f4a7c15 >> (64 - kBucketBits); }

// A request whose bursts are spread over several pages is told by a few of them.
void touch_pages(Touches& touches, const Access& access, Kind kind, uint32_t weight) {
  const LaneMask bursts = first_in_each_piece(access, std::countr_zero(kBurstBytes));
  const uint32_t count = std::popcount(bursts);
  const auto touch = [&](unsigned lane, uint64_t share) {
    const uint64_t bytes = share * kBurstBytes * weight;
    touches.add(access.addresses[lane], kind == Kind::kStore ? 0 : bytes, kind == Kind::kLoad ? 0 : bytes);
  };
  const unsigned first = first_lane(bursts);
  if ((access.addresses[first] ^ access.addresses[std::bit_width(bursts) - 1]) < kPageBytes) return touch(first, count);
  const uint32_t step = divide_up(count, kMostTouchesOfARequest);
  uint32_t index = 0;
  for (const unsigned lane : EachLane{bursts}) {
    if (index % step == 0) touch(lane, std::min(step, count - index));
    ++index;
  }
}

}  // namespace

Tallies::Tallies(const Code& code, bool at_marks)
    : tallies_(code.roles.size()), granted_(code.roles.size()), skipped_(code.roles.size()) {
  for (uint32_t site = 0; site < tallies_.size(); ++site) {
    const bool calls = code.info.sites[site].kind == Kind::kMark ? at_marks : code.roles[site].bytes != 0;
    if (!calls) skip(site, kNever);
  }
}

double Tallies::work(const Code& code) const {
  double work = 0;
  for (uint32_t number = 0; number < tallies_.size(); ++number) {
    const abi::Site& site = code.info.sites[number];
    if (site.kind == Kind::kMark) work += runs(number) * work_of(code.segments[code.segment_of[site.statement]]);
  }
  return work;
}

void RequestSums::add(const RequestSums& other) {
  for (const auto field : kFields) this->*field += other.*field;
}

void SiteSums::add(const SiteSums& other) {
  runs += other.runs;
  lanes += other.lanes;
  exact.add(other.exact);
  sampled.add(other.sampled);
}

double SiteSums::total(uint64_t RequestSums::* field) const {
  const RequestSums& typical = sampled.count == 0 ? exact : sampled;
  if (typical.count == 0) return 0;
  return exact.*field + static_cast<double>(typical.*field) / typical.count * (runs - exact.count);
}

report::Counts SiteSums::counts(const Code& code, uint32_t number) const {
  const Kind kind = code.info.sites[number].kind;
  report::Counts counts;
  if (kind == Kind::kAtomic) {
    counts[kAtomicRequests] = runs;
    counts[kAtomics] = lanes;
    counts[kAtomicConflicts] = total(&RequestSums::conflicts);
    return counts;
  }
  const bool loads = kind == Kind::kLoad;
  counts[loads ? kGlobalLoadRequests : kGlobalStoreRequests] = total(&RequestSums::global);
  counts[loads ? kGlobalLoadSectors : kGlobalStoreSectors] = total(&RequestSums::sectors);
  counts[kExcessSectors] = total(&RequestSums::excess_sectors);
  counts[kHalfWarpTransactions] = total(&RequestSums::transactions);
  counts[loads ? kSharedLoadRequests : kSharedStoreRequests] = total(&RequestSums::shared);
  counts[loads ? kSharedLoadWavefronts : kSharedStoreWavefronts] = total(&RequestSums::wavefronts);
  counts[loads ? kSharedLoadConflicts : kSharedStoreConflicts] = total(&RequestSums::conflicts);
  counts[kLocalRequests] = total(&RequestSums::local);
  return counts;
}

// Lanes at different words of a sector update it together, and those at one word take turns.
void Contention::add(const Access& access, const AccessRole& role, const Hardware& hardware, double weight) {
  buckets_.resize(1 << kBucketBits);
  const LaneMask firsts = first_in_each_piece(access, std::countr_zero(kSectorBytes));
  const bool may_collide = !role.is_combined && first_in_each_piece(access, 0) != access.lanes;
  for (const unsigned first : EachLane{firsts}) {
    const uint64_t address = access.addresses[first];
    LaneMask together = 0;
    for (const unsigned lane : EachLane{may_collide ? access.lanes : 0})
      together |= (access.addresses[lane] ^ address) < kSectorBytes ? lane_bit(lane) : 0;
    const double updates = weight * (may_collide ? most_at_one_address(access, together) : 1);
    buckets_[bucket_of(address / kSliceBytes)].of_slice += updates * hardware.slice_cycles;
    buckets_[bucket_of(address / kSectorBytes)].of_sector +=
        updates * (role.is_float_update ? hardware.float_update_latency : hardware.integer_update_latency);
  }
}

void Contention::add(const Contention& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (size_t index = 0; index < other.buckets_.size(); ++index) {
    buckets_[index].of_slice += other.buckets_[index].of_slice;
    buckets_[index].of_sector += other.buckets_[index].of_sector;
  }
}

// The busiest piece of memory shares its slice with an even part of the rest.
double Contention::cycles(const Hardware& hardware) const {
  Bucket most;
  double total = 0;
  for (const Bucket& bucket : buckets_) {
    most = {std::max(most.of_slice, bucket.of_slice), std::max(most.of_sector, bucket.of_sector)};
    total += bucket.of_slice;
  }
  return std::max(most.of_sector, most.of_slice + (total - most.of_slice) / hardware.slices);
}

void Meter::measure(const Code& code, const Hardware& hardware, uint32_t number, abi::Space space, const Access& access,
                    uint32_t weight) {
  const abi::Site& site = code.info.sites[number];
  const AccessRole& role = code.roles[number];
  RequestSums& sums = weight == 1 ? sites[number].exact : sites[number].sampled;
  ++sums.count;
  if (space == abi::Space::kShared) {
    const Wavefronts wavefronts = bank_wavefronts(access, sharing_of(site, role), hardware.generation);
    ++sums.shared;
    sums.wavefronts += wavefronts.count;
    sums.conflicts += wavefronts.conflicts;
  } else if (space == abi::Space::kLocal) {
    ++sums.local;
  } else if (space == abi::Space::kGlobal && !role.is_constant) {
    const Traffic traffic = global_traffic(access, hardware.generation);
    const uint32_t bytes = std::popcount(access.lanes) * access.bytes;
    ++sums.global;
    sums.sectors += traffic.sectors;
    sums.excess_sectors += traffic.sectors - std::min(traffic.sectors, divide_up(bytes, kSectorBytes));
    sums.transactions += traffic.transactions;
    sums.global_bytes += bytes;
    touch_pages(touches, access, site.kind, weight);
    if (site.kind == Kind::kAtomic) contention.add(access, role, hardware, weight);
  }
}

}  // namespace gridlock::profile
