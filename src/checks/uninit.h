#pragma once

#include <unordered_map>

#include "checks/byte_set.h"
#include "checks/checker.h"
#include "checks/tally.h"
#include "memory/address_space.h"

namespace gridlock::checks {

// Finds reads of memory that nothing has written.
class Uninit final : public Checker {
 public:
  Uninit(const memory::AddressSpace& memory, report::Sink& sink) : memory_(memory), tally_(sink, "read") {}

  void report() override;
  void starting(const device::Operation& operation) override;
  void finished(const device::Operation& operation) override;
  void run_ended() override;
  void cluster_began(const engine::Cluster& cluster) override;
  void cluster_ended(const engine::Cluster& cluster) override;
  void touching(const engine::Block& block, uint32_t warp, const engine::Accesses& accesses) override;

 private:
  [[nodiscard]] bool starts_unwritten(uint64_t address) const;
  void fill(const device::Box& to);
  void copy(const device::Box& to, const device::Box& from);
  void check_copy_out(const device::Operation& operation, const device::Box& from);
  void add_finding(const engine::Block& block, uint32_t warp, unsigned lane, const engine::Accesses& accesses,
                   uint32_t offset);

  const memory::AddressSpace& memory_;
  bool ended_ = false;
  Tally tally_;
  ByteSet global_;
  size_t pages_in_use_ = 0;                                       // when that was last looked at
  std::unordered_map<const engine::Cluster*, ByteSet> clusters_;  // their shared and local memory
  std::unordered_map<const void*, Tally::Entry*> entries_;        // by the site in a kernel, or in the host
};

}  // namespace gridlock::checks
