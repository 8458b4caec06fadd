#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cache/code_cache.h"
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
    bool registers_estimated = false;
    std::function<uint64_t(const std::string& variable)> address_of;
  };

  // Compiles, or loads from the cache: call it without the engine's lock. Throws as CodeCache::load does.
  Program(const cache::CodeCache& cache, Origin origin);

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] bool calls(std::string_view service) const;  // "printf", "malloc"

 private:
  Origin origin_;
};

}  // namespace gridlock::engine
