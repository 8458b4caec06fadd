// Where an address leads, and what is said when it leads nowhere.
#include <fmt/core.h>

#include <algorithm>

#include "engine/cluster.h"
#include "engine/fault.h"
#include "engine/memory_unit.h"
#include "engine/shared_names.h"
#include "support/wording.h"

namespace gridlock::engine {
namespace {

using abi::Space;
using report::Cause;
using Request = MemoryUnit::Request;

bool lies_within(uint64_t address, size_t bytes, uint64_t begin, uint64_t end) {
  return address >= begin && address < end && bytes <= end - address;
}

std::string describe(const Machine& machine, const Grid& grid, const Place& place) {
  const auto offset = static_cast<int32_t>(place.address);
  switch (place.space) {
    case Space::kShared:
      return describe_shared(grid, place.address);
    case Space::kLocal:
      return fmt::format("byte {} of its {} of local memory", offset, size_text(grid.info().local_bytes));
    case Space::kParam:
      return fmt::format("byte {} of the kernel's {} of parameters", offset, size_text(grid.info().parameter_bytes));
    default:
      return machine.memory.describe(place.address);
  }
}

report::Finding bad_access(const Machine& machine, const Request& request, unsigned lane, const Place& place,
                           Cause cause, std::string_view how) {
  const Grid& grid = request.block.grid();
  const std::string_view verb = request.writes ? "writes" : "reads";
  return finding_about({request.block, request.warp, lane, grid.info().sites[request.site].position}, cause,
                       fmt::format("{} {} {}", verb, counted(request.bytes, "byte"), how),
                       fmt::format("{} {}", verb, describe(machine, grid, place)));
}

}  // namespace

abi::Bounds* MemoryUnit::reset(std::span<const abi::Site> sites) {
  sites_ = sites;
  bounds_.resize(sites.size());
  forget_allocations();
  return bounds_.data();
}

void MemoryUnit::forget_allocations() {
  regions_ = {};
  shared_sites_.clear();
  std::ranges::fill(bounds_, abi::Bounds{});
}

const memory::Region* MemoryUnit::find_region(uint64_t address, unsigned device) {
  const auto holds = [&](const memory::Region& region) { return address - region.address < region.bytes; };
  if (holds(regions_[0])) return regions_.data();
  auto* found = std::ranges::find_if(regions_, holds);
  if (found == regions_.end()) {
    const auto region = machine_.memory.resolve(address, device);
    if (!region) return nullptr;
    *--found = *region;
  }
  std::rotate(regions_.begin(), found, found + 1);
  return regions_.data();
}

abi::WarpCall::View MemoryUnit::view(Block& block, Space space, uint64_t address) {
  if (space == Space::kShared) {
    const uint32_t begin = block.grid().info().shared_begin;
    return {begin, {block.shared() + begin, block.shared() + block.grid().shared_end()}};
  }
  const memory::Region* region = find_region(address, block.grid().launch.device);
  if (region == nullptr) return {};
  return {region->address, {region->storage, region->bytes}};
}

Place MemoryUnit::locate(const Request& request, unsigned lane, uint64_t address) {
  const Space space = space_of(request.access.space, address);
  if ((address & (request.alignment - 1)) != 0) [[unlikely]] {
    const Place place{.space = space, .address = space == Space::kGlobal ? address : static_cast<uint32_t>(address)};
    const std::string how = fmt::format("at an address that is not a multiple of {}", request.alignment);
    report::Finding finding = bad_access(machine_, request, lane, place, Cause::kMisaligned, how);
    finding.help = {"a GPU reads and writes only at multiples of the size. Align the data, or copy it with memcpy."};
    throw KernelFault{abi::Fault::kMisaligned, std::move(finding)};
  }
  if (space == Space::kGlobal) return locate_global(request, lane, address);
  return space == Space::kShared ? locate_shared(request, lane, address)
                                 : locate_private(request, lane, space, address);
}

Place MemoryUnit::locate_global(const Request& request, unsigned lane, uint64_t address) {
  const memory::Region* region = find_region(address, request.block.grid().launch.device);
  if (region != nullptr && request.bytes <= region->address + region->bytes - address &&
      (region->writable || !request.writes)) {
    return {Space::kGlobal, region->host_visible, address, region->storage + (address - region->address)};
  }
  // An allocation that is out of this GPU's reach, or read-only, always faults.
  const auto nearest = machine_.memory.nearest(address);
  const bool forbidden = nearest && !nearest->freed && nearest->contains(address) &&
                         (region == nullptr || (request.writes && !region->writable));
  return stray(request, lane, {.address = address}, !forbidden && machine_.memory.mapped_on_hardware(address));
}

Place MemoryUnit::locate_shared(const Request& request, unsigned lane, uint32_t address) {
  const Grid& grid = request.block.grid();
  const auto blocks = request.block.cluster().blocks();
  const uint32_t rank = address >> abi::kSharedRankShift;
  const uint32_t offset = address & low_bits(abi::kSharedRankShift);
  const bool exists = rank <= blocks.size();
  if (exists && lies_within(offset, request.bytes, grid.info().shared_begin, grid.shared_end())) {
    return {Space::kShared, false, address, (rank == 0 ? request.block : blocks[rank - 1]).shared() + offset};
  }
  const uint32_t granted = round_up(grid.shared_end(), machine_.gpu.arch.smem_alloc_unit);
  return stray(request, lane, {.space = Space::kShared, .address = address}, exists && offset < granted);
}

Place MemoryUnit::locate_private(const Request& request, unsigned lane, Space space, uint32_t address) {
  Grid& grid = request.block.grid();
  const uint32_t local_bytes = grid.info().local_bytes;
  if (space == Space::kLocal && lies_within(address, request.bytes, 0, local_bytes)) {
    const size_t word = (size_t{request.warp} * local_bytes + address) / abi::kLocalWord * kWarpSize + lane;
    return {space, false, address, request.block.local() + word * abi::kLocalWord + address % abi::kLocalWord};
  }
  if (space == Space::kParam && !request.writes &&
      lies_within(address, request.bytes, 0, grid.launch.parameters.size())) {
    return {space, false, address, grid.launch.parameters.data() + address};
  }
  return stray(request, lane, {.space = space, .address = address}, false);
}

// If a GPU would not notice the access, the kernel goes on without it: a load gives zeros.
Place MemoryUnit::stray(const Request& request, unsigned lane, Place place, bool tolerated) {
  if (request.block.grid().program().first_fault_at(request.site)) {
    const auto nearest = place.space == Space::kGlobal ? machine_.memory.nearest(place.address) : std::nullopt;
    const bool inside =
        nearest && nearest->contains(place.address + request.bytes - 1) && nearest->contains(place.address);
    const bool freed = inside && nearest->freed;
    const std::string_view how = freed ? "of memory that has been freed"
                                 : inside && nearest->read_only && request.writes
                                     ? "of memory that kernels may only read"
                                 : inside ? "on a GPU to which it has no peer access"
                                          : "out of bounds";
    report::Finding finding =
        bad_access(machine_, request, lane, place, freed ? Cause::kUseAfterFree : Cause::kOutOfBounds, how);
    if (place.space == Space::kGlobal && !nearest && !machine_.memory.owns(place.address) && place.address > 0xffff) {
      finding.help = {
          "if that is a host pointer, copy the data with cudaMemcpy, or allocate it with cudaMallocManaged or "
          "cudaHostAlloc."};
    }
    if (tolerated)
      finding.facts = {{"on a GPU", "no error is raised this close to valid memory, so the kernel goes on"}};
    machine_.report(finding);
  }
  if (!tolerated) throw KernelFault{abi::Fault::kIllegalAddress};
  return place;
}

void MemoryUnit::remember_bounds(const Request& request, const abi::Site& site, const Place& place) {
  uint64_t begin = regions_[0].address;
  uint64_t end = begin + regions_[0].bytes;
  uint64_t address = place.address;
  if (place.space == Space::kShared && place.address >> abi::kSharedRankShift == 0) {
    begin = abi::window(Space::kShared) + request.block.grid().info().shared_begin;
    end = abi::window(Space::kShared) + request.block.grid().shared_end();
    address += abi::window(Space::kShared);
    if (bounds_[request.site].start != begin) shared_sites_.push_back(request.site);
  } else if (place.space != Space::kGlobal) {
    return;
  }
  // Compiled code holds indices in 32 bits, so only the stretch around this access is offered of a huge allocation.
  const uint64_t reach = request.bytes * (uint64_t{1} << 29);
  end = std::min(end, address + reach);
  const uint64_t start = round_up(std::max(begin, address - std::min(address, reach)), request.bytes);
  const uint64_t limit = start + site.span <= end ? (end - start - site.span) / request.bytes + 1 : 0;
  bounds_[request.site] = {start, limit, place.storage - (address - start)};
}

}  // namespace gridlock::engine
