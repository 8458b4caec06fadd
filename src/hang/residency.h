#pragma once

#include <string>
#include <vector>

#include "hang/experiments.h"

namespace gridlock::hang {

// A grid with blocks that have found no SM, as it stood when the hang was proved.
class Shortage {
 public:
  Shortage(engine::Dispatcher& dispatcher, const engine::Grid& grid);

  [[nodiscard]] uint64_t grid_serial() const { return serial_; }
  [[nodiscard]] uint64_t operation_serial() const { return issued_; }
  // The message's ending, the facts and the help of a residency hang.
  void explain(report::Finding& finding, const Experiments::Admission& admission) const;

 private:
  [[nodiscard]] std::string resident_text() const;
  void add_help(report::Finding& finding, uint64_t needed) const;

  const gpu::Gpu& gpu_;
  uint64_t serial_;
  uint64_t issued_;
  std::string kernel_;
  gpu::BlockNeeds needs_;
  bool registers_estimated_;
  uint64_t blocks_;
  uint64_t placed_;
  uint64_t finished_;
  std::optional<uint64_t> next_if_reordered_;  // the first queued block
  gpu::Obstacle obstacle_;
  std::string ahead_;   // the kernel that is placed first
  std::string others_;  // resident blocks of other kernels
};

std::vector<Shortage> find_shortages(engine::Dispatcher& dispatcher);

}  // namespace gridlock::hang
