#pragma once

#include <cstdint>
#include <map>
#include <memory>

namespace gridlock::device {

class GraphMemory;
struct Pool;

// What belongs to a GPU and not to one of its tenants. Guarded by the engine's lock.
struct Device {
  std::shared_ptr<Pool> default_pool;
  std::shared_ptr<Pool> current_pool;
  std::map<uint64_t, std::shared_ptr<Pool>> pooled;              // by the address of each live allocation
  std::map<uint64_t, std::shared_ptr<GraphMemory>> from_graphs;  // likewise
  uint64_t bytes_being_freed = 0;                                // by frees that still wait in a stream
};

}  // namespace gridlock::device
