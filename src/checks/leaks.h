#pragma once

#include <optional>

#include "checks/checker.h"
#include "memory/address_space.h"
#include "report/sink.h"

namespace gridlock::checks {

// Finds memory that the program has not freed when it exits, or resets the device.
class Leaks final : public Checker {
 public:
  Leaks(const memory::AddressSpace& memory, report::Sink& sink) : memory_(memory), sink_(sink) {}

  void resetting(device::TenantId tenant) override { report_live(tenant); }
  void exiting() override { report_live(std::nullopt); }

 private:
  void report_live(std::optional<device::TenantId> tenant) const;

  const memory::AddressSpace& memory_;
  report::Sink& sink_;
};

}  // namespace gridlock::checks
