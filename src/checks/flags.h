#pragma once

#include <map>

#include "checks/view.h"

namespace gridlock::checks {

// What has been published through each place that strong writes reach: flags, locks and counters.
//
// A writer leaves its clock with its own block, cluster, GPU and system, as far as its scope goes, and a reader looks
// in its own. So the two meet only if each one's scope includes the other.
class Flags {
 public:
  struct Party {
    std::array<uint64_t, kScopes> homes;  // which block, cluster, GPU and system it is in
    uint32_t thread;
    abi::Scope scope;
  };

  [[nodiscard]] bool empty() const { return flags_.empty(); }
  [[nodiscard]] ByScope read(uint64_t address, uint64_t bytes, const Party& reader) const;
  // An update adds to what is there. Another thread's store replaces it.
  void write(uint64_t address, uint32_t bytes, const Party& writer, const ByScope& clocks, bool updates);

 private:
  struct Flag {
    uint32_t bytes = 0;
    std::pair<uint64_t, uint32_t> last_writer;
    std::map<std::pair<size_t, uint64_t>, Clock> clocks;  // by scope and home
  };

  std::map<uint64_t, Flag> flags_;
};

}  // namespace gridlock::checks
