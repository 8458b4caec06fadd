#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock::schedule {

// Blocks are placed in index order and grids in launch order; or both in any order.
enum class Order : uint8_t { kIndex, kAny };

std::string_view name_of(Order order);

// The ways in which a schedule can depart from the plain one, in which everything happens in order and each warp runs
// until it waits.
enum class Kind : uint8_t {
  kPlacement,  // a grid's blocks are placed out of index order
  kOvertake,   // a grid reaches the GPU before one that was ready earlier
  kEarlyGrid,  // a grid arrives before those ahead of it have run
  kLateGrid,   // or only when they can do no more
  kLateCopy,   // so does a copy
  kCatchUp,    // the device runs during a host call that does not wait for it
  kStart,      // a grid's placed blocks start out of order
  kWarps,      // its warps take their turns out of order
  kLateBlock,  // a block stands still at its start until nothing else can move
  kHold,       // a warp does, before an access
  kSwitch,     // a warp lets the others have one turn before an access
  kLanes,      // lanes are held before an access while the rest of their warp goes ahead
};
inline constexpr size_t kKinds = static_cast<size_t>(Kind::kLanes) + 1;

std::string_view name_of(Kind kind);
// Of a decision such as "hold:3fa21", or of a kind's bare name.
std::optional<Kind> kind_of(std::string_view decision);

// All that a run depends on, besides the program and the GPU.
struct Schedule {
  uint64_t seed = 0;
  Order order = Order::kIndex;
  // If set, the seed's other decisions are left out. A kind's name stands for all of that kind.
  std::optional<std::vector<std::string>> decisions;

  bool operator==(const Schedule&) const = default;
};

// How an empty list of decisions is written.
inline constexpr std::string_view kNoDecisions = "none";

std::string decisions_text(const std::vector<std::string>& decisions);
// Nothing if the text is malformed.
std::optional<std::vector<std::string>> parse_decisions(std::string_view text);

// What a run can tell of itself: a decision that it took, or something that followed.
struct Event {
  std::string name;  // a later event of this name replaces it
  std::string text;
};

// The name of the event in which a wait at `line` misses a value, because it is overwritten too soon.
inline std::string missed_value_at(uint32_t line) { return "missed:" + std::to_string(line); }

}  // namespace gridlock::schedule
