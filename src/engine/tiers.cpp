#include "engine/tiers.h"

#include <cstdlib>
#include <optional>

#include "bytecode/bytecode.h"
#include "support/text.h"

namespace gridlock::engine {
namespace {

// If this many warps each run the code once, that alone is worth compiling for.
constexpr uint64_t kManyWarps = 2048;

// About a sixth of what LLVM takes: a time to start, and then more than in step with the size.
int64_t patience_for(const bytecode::Kernel& kernel) {
  const auto size = static_cast<int64_t>(kernel.steps.size());
  return 400'000 + size * (600 + size / 64);
}

std::optional<int64_t> requested_patience() {
  const char* steps = std::getenv("GRIDLOCK_INTERPRET");
  return steps == nullptr ? std::nullopt : whole_number<int64_t>(steps);
}

}  // namespace

Tiers::Tiers(const cache::CodeCache& cache, std::shared_ptr<const cache::Source> source, abi::Variant variant,
             uint64_t warps)
    : cache_(cache), source_(std::move(source)), variant_(std::move(variant)) {
  const std::optional<int64_t> patience = requested_patience();
  // A seeded run is one of many, which share the cache.
  const auto is_worth_compiling = [&] {
    return warps >= kManyWarps || variant_.preemptible || cache.holds(*source_, variant_);
  };
  if (patience ? *patience == 0 : is_worth_compiling()) {
    compile();
    info_ = &machine_code()->info;
  } else {
    info_ = &bytecode().info;
    work_left_ = patience.value_or(patience_for(bytecode()));
  }
}

const bytecode::Kernel& Tiers::bytecode() {
  std::call_once(translated_, [&] {
    bytecode_ = std::make_shared<bytecode::Kernel>(bytecode::deserialise(cache_.load_bytecode(*source_, variant_)));
  });
  return *bytecode_;
}

void Tiers::count_interpreted(uint64_t work) {
  work_left_ -= static_cast<int64_t>(work);
  if (work_left_ >= 0) return;
  std::call_once(compiled_, [&] {
    try {
      compile();
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
      // The kernel is under way, and its bytecode gives the same results.
    }
  });
}

void Tiers::compile() {
  machine_code_ = cache_.load(*source_, variant_);
  published_ = &machine_code_;
}

}  // namespace gridlock::engine
