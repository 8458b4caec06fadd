#include "checks/uninit.h"

#include <fmt/core.h>

#include "binary/symbols.h"
#include "checks/shared_places.h"
#include "engine/fault.h"
#include "engine/shared_names.h"
#include "support/wording.h"

namespace gridlock::checks {
namespace {

using abi::Space;

// The usual alignment of a structure, and so the reach of its padding.
constexpr uint64_t kPaddingUnit = 8;
// A structure that is aligned to this or more is copied in loads of this size, some of which may be all padding.
constexpr uint64_t kVectorBytes = 16;

// In a cluster's set, each thread's local memory lies above the shared memory.
uint64_t place_of(const engine::Block& block, uint32_t warp, unsigned lane, const engine::Accesses& accesses) {
  const uint64_t address = accesses.address(lane);
  if (accesses.access.space == Space::kGlobal) return address;
  if (accesses.access.space == Space::kShared) return place_in_cluster(block, address);
  const uint64_t thread = (rank_of(block) * block.grid().program().warps() + warp) * kWarpSize + lane;
  return abi::kWindowBytes + thread * round_up<uint64_t>(block.grid().info().local_bytes, ByteSet::kPiece) + address;
}

// The offset of the first element that matters, and of which no byte has been written.
std::optional<uint32_t> find_unwritten(const ByteSet& written, uint64_t place, const abi::Site& site) {
  const uint64_t bits = written.get(place, site.bytes());
  if (bits == low_bits(site.bytes())) return std::nullopt;
  LaneMask elements = site.kind == abi::Site::Kind::kAtomic ? low_bits(site.elements) : site.used;
  const uint64_t field_bytes = place % (site.bytes() >= kVectorBytes ? ByteSet::kPiece : kPaddingUnit);
  const bool may_be_padding = bits != 0 || written.get(place - field_bytes, field_bytes) != 0;
  if (!may_be_padding) elements |= site.copied;
  for (const unsigned element : EachLane{elements}) {
    const uint32_t offset = element * site.element_bytes;
    if ((bits >> offset & low_bits(site.element_bytes)) == 0) return offset;
  }
  return std::nullopt;
}

// An exchange is as often a store, and its result is thrown away.
bool uses_old_value(const abi::Site& site) {
  return site.kind == abi::Site::Kind::kLoad ||
         (site.kind == abi::Site::Kind::kAtomic && site.access.atomic != abi::Atomic::kExchange);
}

}  // namespace

// The host's writes to memory that it can see cannot be watched, variables start as zeros, and mapped memory may
// have been written at another address.
bool Uninit::starts_unwritten(uint64_t address) const {
  if (!memory_.is_device_address(address)) return false;
  const auto allocation = memory_.nearest(address);
  return allocation && allocation->name.empty() && allocation->kind != memory::Kind::kMapped;
}

void Uninit::report() {
  const std::scoped_lock lock(mutex_);
  tally_.report();
}

void Uninit::run_ended() {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
}

void Uninit::fill(const device::Box& to) {
  for (uint64_t row = 0; row < to.rows(); ++row) global_.add(to.row(row), to.width);
}

void Uninit::copy(const device::Box& to, const device::Box& from) {
  for (uint64_t row = 0; row < to.rows(); ++row) {
    for (uint64_t done = 0, bytes = 0; done < to.width; done += bytes) {
      const uint64_t source = from.row(row) + done;
      const uint64_t target = to.row(row) + done;
      bytes = std::min({ByteSet::room_at(source), ByteSet::room_at(target), to.width - done});
      global_.put(target, bytes, global_.get(source, bytes));
    }
  }
}

// Programs often copy back more than they have filled, so only a copy of nothing at all is a finding.
void Uninit::check_copy_out(const device::Operation& operation, const device::Box& from) {
  for (uint64_t row = 0; row < from.rows(); ++row) {
    for (uint64_t at = from.row(row), end = at + from.width; at < end; at += ByteSet::room_at(at)) {
      if (global_.get(at, std::min(ByteSet::room_at(at), end - at)) != 0) return;
    }
  }
  Tally::Entry*& entry = entries_[operation.call.site];
  if (entry == nullptr) entry = &tally_.entry({.file = fmt::format("{}", operation.call.site)}, {}, false);
  if (entry->count++ > 0) return;
  const binary::HostPlace place = binary::host_place(operation.call.site);
  entry->finding = {
      .cause = report::Cause::kUninit,
      .message = fmt::format("{} in {} copies {} to the host, starting at {}, and nothing has written any of them",
                             operation.call.name, place.text(), counted(from.width * from.rows(), "byte"),
                             memory_.describe(from.address)),
      .help = {"check that the kernel which should fill this memory ran, and was given this pointer."}};
  if (!place.where.file.empty()) entry->finding.labels = {{place.where, "copied here"}};
}

void Uninit::starting(const device::Operation& operation) {
  const std::scoped_lock lock(mutex_);
  const auto* transfer = std::get_if<device::Transfer>(&operation.work);
  if (transfer == nullptr || ended_) return;
  if (transfer->find_targets) {
    for (const device::Box& target : transfer->find_targets()) fill(target);
  }
  const bool from_tracked = transfer->from && starts_unwritten(transfer->from->address);
  if (!transfer->to || !memory_.is_device_address(transfer->to->address)) {
    if (from_tracked) check_copy_out(operation, *transfer->from);
  } else if (from_tracked) {
    copy(*transfer->to, *transfer->from);
  } else {
    fill(*transfer->to);
  }
}

void Uninit::finished(const device::Operation& /*operation*/) {
  const std::scoped_lock lock(mutex_);
  tally_.report();
  if (global_.pages() <= 2 * pages_in_use_) return;
  global_.drop_pages([&](uint64_t address, uint64_t bytes) { return !memory_.overlaps_live(address, bytes); });
  pages_in_use_ = global_.pages();
}

void Uninit::cluster_began(const engine::Cluster& cluster) { clusters_[&cluster] = {}; }

void Uninit::cluster_ended(const engine::Cluster& cluster) { clusters_.erase(&cluster); }

void Uninit::touching(const engine::Block& block, uint32_t warp, const engine::Accesses& accesses) {
  const Space space = accesses.access.space;
  const abi::Site& site = block.grid().info().sites[accesses.site];
  if (space == Space::kParam) return;
  ByteSet& written = space == Space::kGlobal ? global_ : clusters_[&block.cluster()];
  for (const unsigned lane : EachLane{accesses.lanes}) {
    const uint64_t place = place_of(block, warp, lane, accesses);
    if (space == Space::kGlobal && !memory_.is_device_address(place)) continue;
    if (space == Space::kShared && is_reserved(place)) continue;
    const auto offset = uses_old_value(site) ? find_unwritten(written, place, site) : std::nullopt;
    const bool is_fault = offset && (space != Space::kGlobal || starts_unwritten(place));
    if (is_fault) add_finding(block, warp, lane, accesses, *offset);
    if (accesses.writes || (offset && !is_fault)) written.add(place, accesses.bytes);
  }
}

void Uninit::add_finding(const engine::Block& block, uint32_t warp, unsigned lane, const engine::Accesses& accesses,
                         uint32_t offset) {
  const abi::KernelInfo& info = block.grid().info();
  const abi::Site& site = info.sites[accesses.site];
  Tally::Entry*& entry = entries_[&site];
  if (entry == nullptr) entry = &tally_.entry(info.positions[site.position].where, {}, false);
  if (entry->count++ > 0) return;

  const uint64_t address = accesses.address(lane) + offset;
  std::string memory = fmt::format("byte {} of its local memory", address);
  std::string help = "give the array its values before it is read.";
  if (accesses.access.space == Space::kShared) {
    memory = engine::describe_shared(block.grid(), address);
    help = "shared memory starts with whatever the last block left. Write it first, then call __syncthreads().";
  } else if (accesses.access.space == Space::kGlobal) {
    memory = memory_.describe(address);
    help = "new device memory is not cleared. Fill all of it first, with cudaMemset, a copy or a kernel.";
  }
  entry->finding = engine::finding_about({block, warp, lane, site.position}, report::Cause::kUninit,
                                         fmt::format("reads {}, which nothing has written", memory), "read here");
  entry->finding.help = {help};
}

}  // namespace gridlock::checks
