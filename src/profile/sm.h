// Warps taking turns on one SM.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "profile/memory_path.h"

namespace gridlock::profile {

enum class Unit : uint8_t {
  kIssue,
  kFloat,
  kInteger,
  kDouble,
  kSpecial,
  kTensor,
  kBarriers,
  kL1,
  kConstants,
  kPort,
  // The whole GPU shares those from here on.
  kL2,
  kDram,
  kAtomics,
  kDispatch,
};
inline constexpr size_t kUnits = static_cast<size_t>(Unit::kDispatch) + 1;

struct UnitCycles {
  std::array<double, kUnits> values{};

  double& operator[](Unit unit) { return values[static_cast<size_t>(unit)]; }
  double operator[](Unit unit) const { return values[static_cast<size_t>(unit)]; }
};

struct SmTask {
  std::span<const BlockTrace> blocks;
  uint32_t resident = 1;  // blocks at once
  double fraction = 1;    // of each warp's trace that is run
  size_t slots = 0;       // as Stretches has them
  MemoryConditions memory;
};

struct SmResult {
  double cycles = 0;
  double work = 0;
  double longest_block = 0;  // scaled up to all its work
  UnitCycles busy;
  std::vector<double> warp_cycles;  // by statement: spent waiting to issue it
};

SmResult run_on_sm(const Code& code, const Hardware& hardware, const SmTask& task);

}  // namespace gridlock::profile
