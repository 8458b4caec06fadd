#pragma once

#include <optional>
#include <utility>

#include "codegen/runs.h"
#include "codegen/transfers.h"
#include "codegen/values.h"

namespace gridlock::codegen {

// The inline tests that a run of accesses is in bounds and aligned. Each leaves the emitter where the test has passed.
class AccessChecks {
 public:
  // The widest stretch of memory that one test covers.
  static constexpr int64_t kWidestSpan = int64_t{1} << 30;

  AccessChecks(Emitter& emitter, Values& values, const analysis::Plan& plan, const Run& run, abi::Site& site);

  // Whether the lanes lie at known distances, so that checked_pattern() can test them all at once.
  [[nodiscard]] bool follows_pattern() const;
  Pattern checked_pattern();
  Scattered checked_lanes();
  void check_local();

  // Where a failed test leads; null if none can fail.
  [[nodiscard]] BasicBlock* doubtful() const { return doubtful_; }

 private:
  // As abi::Bounds has them, but in the width of the address.
  struct Bounds {
    Value* start;
    Value* limit;
    Value* storage;
  };

  [[nodiscard]] abi::Space space() const { return access_.access.space; }
  [[nodiscard]] std::pair<uint32_t, uint32_t> fixed_extent() const;
  [[nodiscard]] bool is_always_good() const;
  [[nodiscard]] std::optional<std::pair<ir::ValueId, const ir::Instruction*>> as_indexed_array() const;
  void require(Value* condition);
  Bounds bounds(uint32_t span);
  Value* to_index(Value* offset);
  Value* is_within(Value* offset, Value* limit);
  Value* checked_offsets(const Bounds& within);
  void excuse_inactive_lanes(Value* all_good);

  Emitter& e_;
  Values& values_;
  const analysis::Plan& plan_;
  const ir::Instruction& access_;  // the run's leader
  abi::Site& site_;
  ir::ValueId address_;
  uint32_t bytes_;  // of one lane
  int64_t least_;   // the run's lowest offset
  int64_t extent_;  // from there to its end
  BasicBlock* doubtful_ = nullptr;
};

}  // namespace gridlock::codegen
