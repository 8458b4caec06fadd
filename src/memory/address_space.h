#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <utility>
#include <vector>

#include "memory/reservation.h"
#include "memory/storage.h"

namespace gridlock::memory {

enum class Kind : uint8_t { kDevice, kManaged, kPinned, kRegistered, kVariable, kConstant, kHeap, kMapped };

struct Allocation {
  uint64_t address = 0;
  uint64_t bytes = 0;            // exactly as asked for
  std::byte* storage = nullptr;  // where the bytes really are; equals `address` if the host can see them
  Kind kind = Kind::kDevice;
  unsigned device = 0;
  unsigned tenant = device;         // the CUDA context that owns it
  std::string name;                 // of a variable, or words for memory that the driver itself made
  const void* call_site = nullptr;  // the host's return address
  bool freed = false;
  bool read_only = false;  // for kernels
  unsigned flags = 0;      // the caller's own, kept for it

  [[nodiscard]] bool host_visible() const {
    return kind == Kind::kManaged || kind == Kind::kPinned || kind == Kind::kRegistered;
  }
  [[nodiscard]] bool contains(uint64_t at) const { return at - address < bytes; }
};

// What an access needs to know of a live allocation.
struct Region {
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::byte* storage = nullptr;
  bool writable = false;
  bool host_visible = false;
};

// The table of everything that a kernel may reach. Safe from any thread.
//
// Storage starts as zeros and is never unmapped, so an access through a stale Region cannot leave device memory.
// Registered memory, which belongs to the program, is the exception.
class AddressSpace {
 public:
  // Fills in the address and storage of `wanted`, and returns the address. Registered memory brings its own address.
  // Throws std::bad_alloc.
  uint64_t allocate(Allocation wanted, uint64_t alignment = kStorageAlignment);
  // False if no live allocation starts at `address`.
  bool free(uint64_t address);
  // Frees all that `tenant` owns but its variables. A GPU's first tenant also closes the GPU to its peers.
  void reset(unsigned tenant);

  // Device addresses and as much storage, which hold nothing until parts of them are shown.
  Region reserve(uint64_t bytes, uint64_t alignment);
  void unreserve(const Region& reserved);
  // A part of a reserved range, and the devices besides its own that may reach it.
  struct Window {
    Allocation allocation;
    std::vector<unsigned> peers;
  };
  // Replaces all that the range shows, in one step, since kernels may be using what stays.
  void show(const Region& reserved, std::vector<Window> windows);

  // The live allocation that holds `address`, if a kernel on `from_device` may reach it.
  [[nodiscard]] std::optional<Region> resolve(uint64_t address, unsigned from_device) const;
  // The same for a copy, which reaches every device.
  [[nodiscard]] std::optional<Region> resolve(uint64_t address) const;
  // The allocation, live or recently freed, that holds `address` or that `address` just misses.
  [[nodiscard]] std::optional<Allocation> nearest(uint64_t address) const;
  // "byte 4 of a 528-byte allocation made at exchange.cu:31", "the variable counter".
  [[nodiscard]] std::string describe(uint64_t address) const;
  // A GPU maps 2 MiB at a time, so it raises no error for a stray access that stays this close to a live allocation.
  [[nodiscard]] bool mapped_on_hardware(uint64_t address) const;

  // Whether the host faults on `address` because it is a device's. Takes no lock, so a signal handler may ask.
  [[nodiscard]] bool is_device_address(uint64_t address) const { return device_addresses_.contains(address); }
  // Whether `address` is not the program's own memory, whether or not it is allocated now.
  [[nodiscard]] bool owns(uint64_t address) const { return is_device_address(address) || storage_.contains(address); }
  [[nodiscard]] bool overlaps_live(uint64_t address, uint64_t bytes) const;
  [[nodiscard]] std::vector<Allocation> live() const;
  [[nodiscard]] bool any_host_visible() const;
  [[nodiscard]] uint64_t bytes_in_use(unsigned device, Kind kind) const;
  [[nodiscard]] uint64_t heap_bytes(unsigned tenant) const;

  // Whether kernels on `from` may reach the memory of `owner`. Returns false if that was so already.
  bool set_peer_access(unsigned from, unsigned owner, bool allowed);
  // The same for one allocation, as a memory pool grants it.
  void share(uint64_t address, unsigned from, bool allowed);

 private:
  using Table = std::map<uint64_t, Allocation>;

  void place(Allocation& allocation, uint64_t alignment);
  void insert(Allocation allocation);
  void retire(Table::iterator entry);
  void forget_oldest_freed();
  [[nodiscard]] const Allocation* live_at(uint64_t address) const;

  mutable std::shared_mutex mutex_;
  Reservation device_addresses_;
  Storage storage_;
  Table live_;
  Table freed_;  // these keep their addresses, so that a use after free is recognised
  std::deque<uint64_t> freed_order_;
  std::map<std::pair<unsigned, Kind>, uint64_t> bytes_in_use_;
  std::map<unsigned, uint64_t> heap_bytes_;  // by tenant
  size_t host_visible_count_ = 0;
  std::set<std::pair<unsigned, unsigned>> peers_;   // from, owner
  std::set<std::pair<uint64_t, unsigned>> shared_;  // address, from
};

}  // namespace gridlock::memory
