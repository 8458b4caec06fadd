#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/tiers.h"
#include "support/dim3.h"

namespace gridlock::engine {

// One kernel, compiled for one block size and bound to one device's copy of its module's variables.
class Program {
 public:
  struct Origin {
    std::shared_ptr<const cache::Source> source;
    std::string symbol;  // as in the PTX
    std::string name;    // demangled
    Dim3 block_size;
    uint64_t blocks = 0;  // of the first launch
    bool registers_estimated = false;
    bool preemptible = false;  // for a seeded run
    bool observed = false;     // the machine has standing observers that need every access
    uint32_t stack_limit = 0;
    bool counted = false;
    std::function<uint64_t(const std::string& variable)> address_of;
  };

  // Compiles, or loads from the cache: call it without the engine's lock. Throws as CodeCache::load does.
  Program(const cache::CodeCache& cache, Origin origin);

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] bool calls(std::string_view service) const;  // "printf", "malloc"

  [[nodiscard]] const abi::KernelInfo& info() const { return tiers_.info(); }
  [[nodiscard]] Tiers& tiers() { return tiers_; }
  [[nodiscard]] const uint64_t* symbols() const { return symbols_.data(); }
  [[nodiscard]] abi::Service service(uint32_t index) const { return services_[index]; }
  [[nodiscard]] uint32_t warps() const { return warps_; }
  // Can what this site reads end a polling loop, or be passed on by one? A count kept in memory does neither.
  [[nodiscard]] bool steers_polling(uint32_t site) const { return steers_polling_[site]; }
  [[nodiscard]] bool polls() const { return polls_; }

  // True only the first time for each site, so that a fault is told once.
  [[nodiscard]] bool first_fault_at(uint32_t site);

  // Measured as it runs, to hand out blocks in batches of a useful size.
  uint64_t nanoseconds_per_block = 1'000'000;

 private:
  Origin origin_;
  uint32_t warps_;
  Tiers tiers_;
  std::vector<uint64_t> symbols_;
  std::vector<abi::Service> services_;
  std::vector<bool> steers_polling_;
  bool polls_ = false;
  std::vector<std::atomic_flag> faulted_;
};

}  // namespace gridlock::engine
