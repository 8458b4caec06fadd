#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/block.h"
#include "engine/machine.h"
#include "engine/observer.h"

namespace gridlock::engine {

// Where an address leads that an instruction takes to be in `named`.
inline abi::Space space_of(abi::Space named, uint64_t address) {
  if (named != abi::Space::kGeneric) return named;
  for (const abi::Space space : {abi::Space::kShared, abi::Space::kLocal, abi::Space::kParam}) {
    if (address - abi::window(space) < abi::kWindowBytes) return space;
  }
  return abi::Space::kGlobal;
}

// For observers, from the rows that abi::Hook describes.
inline Accesses accesses_of(const abi::Site& site, uint32_t number, abi::Space space, LaneMask lanes,
                            const PerLane<uint64_t>* rows) {
  using Kind = abi::Site::Kind;
  const abi::Access access{space, site.access.order, site.access.scope, site.access.atomic};
  return {number,  access,   site.kind != Kind::kStore, site.kind != Kind::kLoad, site.bytes(), lanes,
          rows[0], rows + 1, site.element_bytes};
}

// Makes the accesses that compiled code does not, and judges each address. One for each thread that runs blocks.
class MemoryUnit {
 public:
  // An access of one warp, or of some of its lanes.
  struct Request {
    Block& block;
    uint32_t warp;
    uint32_t site;
    abi::Access access;
    bool writes;
    size_t bytes;
    size_t alignment;
  };

  explicit MemoryUnit(Machine& machine) : machine_(machine) {}

  // Forgets all that it knows of allocations, and returns empty Bounds for the sites of the code that is to run.
  abi::Bounds* reset(std::span<const abi::Site> sites);
  void forget_allocations();
  // Bounds that lead into shared memory hold for one block only.
  void leave_block() {
    for (; !shared_sites_.empty(); shared_sites_.pop_back()) bounds_[shared_sites_.back()] = {};
  }

  // Runs a load, a store or an atomic access on operands in `rows`, as abi::Hook describes.
  void access(Block& block, uint32_t warp, uint32_t site, LaneMask lanes, PerLane<uint64_t>* rows, Observer* observer);

  // For services. Each throws KernelFault, or returns after a finding if a GPU would let the access pass.
  Place locate(const Request& request, unsigned lane, uint64_t address);
  void read(const Request& request, const Place& place, std::byte* into);
  void write(const Request& request, const Place& place, const std::byte* from);
  abi::WarpCall::View view(Block& block, abi::Space space, uint64_t address);
  void note_writer(const Request& request, const Place& place);

 private:
  [[nodiscard]] const memory::Region* find_region(uint64_t address, unsigned device);
  Place locate_global(const Request& request, unsigned lane, uint64_t address);
  Place locate_shared(const Request& request, unsigned lane, uint32_t address);
  Place locate_private(const Request& request, unsigned lane, abi::Space space, uint32_t address);
  Place stray(const Request& request, unsigned lane, Place place, bool tolerated);
  void remember_bounds(const Request& request, const abi::Site& site, const Place& place);
  void tell_observers(const Request& request, const abi::Site& site, LaneMask lanes, const PerLane<uint64_t>* rows);
  void load(const Request& request, const abi::Site& site, LaneMask lanes, PerLane<uint64_t>* rows);
  void store(const Request& request, const abi::Site& site, LaneMask lanes, PerLane<uint64_t>* rows);
  void update(const Request& request, const abi::Site& site, LaneMask lanes, PerLane<uint64_t>* rows);
  void exchange_wide(const Request& request, const abi::Site& site, LaneMask lanes, PerLane<uint64_t>* rows);

  Machine& machine_;
  std::array<memory::Region, 4> regions_{};  // the latest first
  std::span<const abi::Site> sites_;         // only machine code gives them spans
  std::vector<abi::Bounds> bounds_;
  std::vector<uint32_t> shared_sites_;
  PerLane<Place> places_;
};

}  // namespace gridlock::engine
