#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <string>

#include "memory/address_space.h"
#include "report/sink.h"

namespace gridlock::device {

// A kernel that gridlock cannot run leaves its results unwritten. Whatever a kernel that is given the same memory then
// waits for, or reaches through it, says nothing about the program.
class SkippedWork {
 public:
  SkippedWork(const memory::AddressSpace& memory, report::Sink& sink) : memory_(memory), sink_(sink) {}

  void skip(const std::string& kernel, std::span<const std::byte> parameters);
  void launch(const std::string& kernel, std::span<const std::byte> parameters) {
    if (any_) trace(kernel, parameters);
  }

 private:
  void trace(const std::string& kernel, std::span<const std::byte> parameters);
  [[nodiscard]] std::vector<uint64_t> allocations_in(std::span<const std::byte> parameters) const;

  const memory::AddressSpace& memory_;
  report::Sink& sink_;
  std::atomic<bool> any_ = false;
  std::mutex mutex_;
  std::map<uint64_t, std::string> skipped_;  // by the address of an allocation that depends on it
};

}  // namespace gridlock::device
