#include "device/skipped_work.h"

#include <algorithm>
#include <cstring>

namespace gridlock::device {

std::vector<uint64_t> SkippedWork::allocations_in(std::span<const std::byte> parameters) const {
  std::vector<uint64_t> starts;
  for (uint64_t word = 0; parameters.size() >= sizeof word; parameters = parameters.subspan(sizeof word)) {
    std::memcpy(&word, parameters.data(), sizeof word);
    if (const auto region = memory_.resolve(word)) starts.push_back(region->address);
  }
  return starts;
}

void SkippedWork::skip(const std::string& kernel, std::span<const std::byte> parameters) {
  const std::lock_guard guard(mutex_);
  for (const uint64_t start : allocations_in(parameters)) skipped_.try_emplace(start, kernel);
  any_ = true;
}

void SkippedWork::trace(const std::string& kernel, std::span<const std::byte> parameters) {
  const std::lock_guard guard(mutex_);
  const std::vector<uint64_t> starts = allocations_in(parameters);
  const auto affected = std::ranges::find_if(starts, [&](uint64_t start) { return skipped_.contains(start); });
  if (affected == starts.end()) return;
  const std::string& cause = skipped_[*affected];
  for (const uint64_t start : starts) skipped_.try_emplace(start, cause);
  sink_.distrust(kernel, cause);
}

}  // namespace gridlock::device
