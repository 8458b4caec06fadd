#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "cache/code_cache.h"

namespace gridlock::bytecode {
struct Kernel;
}

namespace gridlock::engine {

// A kernel's two forms. Most launches in a test suite end long before LLVM would, so a kernel starts as bytecode, and
// gets machine code once it has worked for a part of the time that compiling takes.
class Tiers {
 public:
  // `warps` is the size of the first launch. Throws as CodeCache::load does.
  Tiers(const cache::CodeCache& cache, std::shared_ptr<const cache::Source> source, abi::Variant variant,
        uint64_t warps);

  [[nodiscard]] const abi::KernelInfo& info() const { return *info_; }
  // Null until there is any.
  [[nodiscard]] const abi::KernelImage* machine_code() const { return published_.load(std::memory_order_acquire); }
  // Made at the first call.
  [[nodiscard]] const bytecode::Kernel& bytecode();
  // Compiles, if that has become worth it.
  void count_interpreted(uint64_t work);

 private:
  void compile();

  const cache::CodeCache& cache_;
  std::shared_ptr<const cache::Source> source_;
  abi::Variant variant_;
  std::once_flag translated_;
  std::shared_ptr<const bytecode::Kernel> bytecode_;
  std::once_flag compiled_;
  abi::KernelImage machine_code_;
  std::atomic<const abi::KernelImage*> published_ = nullptr;
  const abi::KernelInfo* info_ = nullptr;
  std::atomic<int64_t> work_left_ = 0;
};

}  // namespace gridlock::engine
