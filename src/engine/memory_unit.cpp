// Loads, stores and atomic accesses, lane by lane.
#include "engine/memory_unit.h"

#include <atomic>
#include <cstring>
#include <mutex>

#include "engine/atomics.h"

namespace gridlock::engine {
namespace {

using abi::Order;
using Kind = abi::Site::Kind;

constexpr size_t kWidestAccess = 32;

template <size_t Bytes>
void copy_whole(void* to, const void* from) {
  struct [[gnu::packed]] Unaligned {
    char __attribute__((vector_size(Bytes))) word;
  };
  static_cast<volatile Unaligned*>(to)->word = static_cast<const volatile Unaligned*>(from)->word;
}

// One instruction for each size up to 16 bytes, so that another thread never sees half of a flag and its value.
void copy(void* to, const void* from, size_t bytes) {
  switch (bytes) {
      // clang-format off
    case 4: return copy_whole<4>(to, from);
    case 8: return copy_whole<8>(to, from);
    case 16: return copy_whole<16>(to, from);
    default: std::memcpy(to, from, bytes);
      // clang-format on
  }
}

// The words of a thread's local memory do not lie together, and no other thread sees them.
void apply_in_pieces(const Updates& updates, const Place& place, size_t bytes, size_t offset) {
  alignas(uint64_t) std::array<std::byte, kWidestAccess> whole{};
  place.for_each_piece(
      bytes, [&](const std::byte* from, size_t done, size_t count) { std::memcpy(&whole[done], from, count); });
  apply(updates, &whole[offset]);
  place.for_each_piece(bytes, [&](std::byte* to, size_t done, size_t count) { std::memcpy(to, &whole[done], count); });
}

}  // namespace

void MemoryUnit::read(const Request& request, const Place& place, std::byte* into) {
  if (place.storage == nullptr) {
    std::memset(into, 0, request.bytes);
    return;
  }
  place.for_each_piece(request.bytes,
                       [&](const std::byte* from, size_t done, size_t bytes) { copy(into + done, from, bytes); });
  if (request.access.order != Order::kWeak) std::atomic_thread_fence(std::memory_order_acquire);
}

void MemoryUnit::write(const Request& request, const Place& place, const std::byte* from) {
  if (place.storage == nullptr) return;
  if (request.access.order != Order::kWeak) {
    note_writer(request, place);
    std::atomic_thread_fence(std::memory_order_release);
  }
  place.for_each_piece(request.bytes, [&](std::byte* to, size_t done, size_t bytes) { copy(to, from + done, bytes); });
}

void MemoryUnit::note_writer(const Request& request, const Place& place) {
  const Grid& grid = request.block.grid();
  machine_.last_writers.note(place.storage, {&grid.info().positions[grid.info().sites[request.site].position],
                                             grid.launch.grid.index_of(request.block.place())});
}

void MemoryUnit::access(Block& block, uint32_t warp, uint32_t number, LaneMask lanes, PerLane<uint64_t>* rows,
                        Observer* observer) {
  const abi::Site& site = sites_[number];
  const Request request{block, warp, number, site.access, site.kind != Kind::kLoad, site.bytes(), site.bytes()};
  unsigned previous = kWarpSize;
  for (const unsigned lane : EachLane{lanes}) {
    const bool same =
        previous < kWarpSize && rows[0][previous] == rows[0][lane] && places_[previous].space != abi::Space::kLocal;
    places_[lane] = same ? places_[previous] : locate(request, lane, rows[0][lane]);
    previous = lane;
  }
  if (site.span != 0 && places_[previous].storage != nullptr) remember_bounds(request, site, places_[previous]);
  if (observer != nullptr) {
    observer->accessing(
        block, warp, {number, site.access, site.kind != Kind::kStore, request.writes, request.bytes, lanes, places_});
  }
  if (!machine_.observers.empty()) tell_observers(request, site, lanes, rows);

  if (site.kind == Kind::kStore) return store(request, site, lanes, rows);
  if (site.kind == Kind::kLoad) {
    load(request, site, lanes, rows);
  } else {
    update(request, site, lanes, rows);
  }
  if (site.observes() && block.grid().program().steers_polling(number)) {
    uint64_t& seen = block.warp(warp).seen;
    for (const unsigned lane : EachLane{lanes})
      seen += mix(places_[lane].address, rows[0][lane] + rows[site.elements - 1][lane]);
  }
}

void MemoryUnit::tell_observers(const Request& request, const abi::Site& site, LaneMask lanes,
                                const PerLane<uint64_t>* rows) {
  for (const abi::Space space : {abi::Space::kGlobal, abi::Space::kShared, abi::Space::kLocal}) {
    LaneMask there = 0;
    for (const unsigned lane : EachLane{lanes}) {
      if (places_[lane].space == space && places_[lane].storage != nullptr) there |= lane_bit(lane);
    }
    if (there != 0)
      machine_.tell(&Observer::touching, request.block, request.warp,
                    accesses_of(site, request.site, space, there, rows));
  }
}

void MemoryUnit::load(const Request& request, const abi::Site& site, LaneMask lanes, PerLane<uint64_t>* rows) {
  std::array<std::byte, kWidestAccess + sizeof(uint64_t)> data{};
  const uint64_t mask = low_bits(site.element_bytes * 8);
  const std::byte* last = nullptr;
  for (const unsigned lane : EachLane{lanes}) {
    if (places_[lane].storage != last || last == nullptr) read(request, places_[lane], data.data());
    last = places_[lane].storage;
    for (unsigned element = 0; element < site.elements; ++element) {
      std::memcpy(&rows[element][lane], &data[element * site.element_bytes], sizeof(uint64_t));
      rows[element][lane] &= mask;
    }
  }
}

void MemoryUnit::store(const Request& request, const abi::Site& site, LaneMask lanes, PerLane<uint64_t>* rows) {
  std::array<std::byte, kWidestAccess + sizeof(uint64_t)> data{};
  for (const unsigned lane : EachLane{lanes}) {
    for (unsigned element = 0; element < site.elements; ++element) {
      std::memcpy(&data[element * site.element_bytes], &rows[1 + element][lane], sizeof(uint64_t));
    }
    write(request, places_[lane], data.data());
  }
}

void MemoryUnit::update(const Request& request, const abi::Site& site, LaneMask lanes, PerLane<uint64_t>* rows) {
  const abi::Atomic operation = site.access.atomic;
  if (site.elements > 1 && (operation == abi::Atomic::kExchange || operation == abi::Atomic::kCompareAndSwap)) {
    return exchange_wide(request, site, lanes, rows);
  }
  for (LaneMask left = lanes; left != 0;) {
    const Place& place = places_[first_lane(left)];
    LaneMask neighbours = 0;
    for (; left != 0 && places_[first_lane(left)].storage == place.storage; left &= left - 1)
      neighbours |= left & -left;
    for (unsigned element = 0; element < site.elements; ++element) {
      uint64_t nowhere = 0;
      std::byte* word = place.storage == nullptr ? reinterpret_cast<std::byte*>(&nowhere)
                                                 : place.storage + element * site.element_bytes;
      const Updates updates{operation,           site.element_bytes,       place.space == abi::Space::kGlobal,
                            neighbours,          rows[1 + element].data(), rows[2].data(),
                            rows[element].data()};
      if (place.space == abi::Space::kLocal && place.storage != nullptr) {
        apply_in_pieces(updates, place, request.bytes, element * site.element_bytes);
      } else if (apply(updates, word)) {
        note_writer(request, place);
      }
    }
  }
}

// 128 bits are rare enough for one lock to serve them all.
void MemoryUnit::exchange_wide(const Request& request, const abi::Site& site, LaneMask lanes, PerLane<uint64_t>* rows) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  for (const unsigned lane : EachLane{lanes}) {
    using Pair = std::array<uint64_t, 2>;
    const Pair fresh{rows[1][lane], rows[2][lane]};
    Pair old{};
    read(request, places_[lane], reinterpret_cast<std::byte*>(old.data()));
    if (site.access.atomic == abi::Atomic::kExchange || old == Pair{rows[3][lane], rows[4][lane]}) {
      write(request, places_[lane], reinterpret_cast<const std::byte*>(fresh.data()));
    }
    std::tie(rows[0][lane], rows[1][lane]) = std::pair(old[0], old[1]);
  }
}

}  // namespace gridlock::engine
