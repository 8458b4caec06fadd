#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/finding.h"
#include "support/dim3.h"

namespace gridlock::report {

// What like launches have in common.
struct LaunchRecord {
  std::string kernel;  // demangled
  Dim3 grid;
  Dim3 block;
  uint32_t registers = 0;
  uint64_t shared_bytes = 0;  // static and dynamic
  uint32_t blocks_per_sm = 0;
  std::vector<std::string> limited_by;

  auto operator<=>(const LaunchRecord&) const = default;
};

using LaunchCounter = std::atomic<uint64_t>;

// Where checkers send what they find. Any thread may call it.
class Sink {
 public:
  virtual ~Sink() = default;

  // A hang, or illegal or undefined use: it decides the outcome.
  virtual void finding(const Finding& finding) = 0;
  // Printed at once, and changes no outcome.
  virtual void note(const Finding& note) = 0;
  // The caller keeps the counter, which lives as long as the sink, and adds one for each such launch.
  [[nodiscard]] virtual LaunchCounter& launch_counter(const LaunchRecord& launch) = 0;
  // A GPU has gone from one context to another, and saved so much of the first.
  virtual void context_switched(uint64_t /*saved_bytes*/) {}
  // From now on, what `kernel` finds in memory may be wrong, because the kernel `skipped` could not be run.
  virtual void distrust(const std::string& /*kernel*/, const std::string& /*skipped*/) {}
  // One line on a terminal, replacing the last. An empty text removes it.
  virtual void progress(std::string_view /*text*/) {}

  // The program needs something that gridlock lacks. `message` names it, and `used_at` says where.
  void unsupported(std::string message, std::string kernel = {}, std::vector<Label> used_at = {});
};

}  // namespace gridlock::report
