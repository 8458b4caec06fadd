#pragma once

#include <any>
#include <map>
#include <memory>
#include <mutex>
#include <ranges>

#include "device/context.h"
#include "support/files.h"

namespace gridlock::device {

// Addresses and memory that the program gets separately, and maps itself. They belong to no tenant.
// A block is a part of one anonymous file, so that it keeps its contents and can be in two places at once.
class VirtualMemory {
 public:
  static constexpr uint64_t kGranularity = uint64_t{2} << 20;

  enum class Access : uint8_t { kNone = 0, kRead = 1, kReadWrite = 3 };  // CUDA's numbers

  explicit VirtualMemory(Context& context) : context_(context) {}

  uint64_t reserve(uint64_t bytes, uint64_t alignment);
  void free(Range range);

  // A block lasts until each reference is released and each mapping gone.
  uint64_t create(unsigned device, uint64_t bytes, std::any properties);
  void release(uint64_t block);
  uint64_t retain_block_at(uint64_t address);
  [[nodiscard]] std::any properties_of(uint64_t block);

  // No device may reach a new mapping. The other ranges are of whole mappings.
  void map(Range range, uint64_t block);
  void unmap(Range range);
  void set_access(Range range, unsigned device, Access access);
  [[nodiscard]] Access access_to(uint64_t address, unsigned device);

 private:
  struct Block {
    unsigned device = 0;
    uint64_t bytes = 0;
    uint64_t charge = 0;  // an allocation that nothing touches, by which it counts against the device's memory
    std::any properties;  // kept for the API
    unsigned references = 1;
    unsigned mappings = 0;
  };
  struct Mapping {
    uint64_t bytes = 0;
    uint64_t block = 0;
    const void* call_site = nullptr;
    std::map<unsigned, Access> access;  // of the devices that have any
  };
  using Mappings = std::map<uint64_t, Mapping>;
  struct Reserved {
    memory::Region region;
    Mappings mappings;
  };

  Reserved& reserved_at(Range range);
  Mapping& mapping_at(uint64_t address);
  Block& block_at(uint64_t block);
  static std::ranges::subrange<Mappings::iterator> covering(Reserved& reserved, Range range);
  void drop_if_unused(uint64_t block);
  void show(const Reserved& reserved);

  Context& context_;
  std::mutex mutex_;
  Descriptor file_;
  uint64_t file_bytes_ = kGranularity;
  std::map<uint64_t, Block> blocks_;  // by their offsets in the file, which are their handles
  std::map<uint64_t, Reserved> reserved_;
};

}  // namespace gridlock::device
