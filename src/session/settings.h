#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "schedule/schedule.h"

namespace gridlock::session {

using schedule::Order;

inline constexpr const char* kTimelineVariable = "GRIDLOCK_TIMELINE";

// What the command decides for every process of the program. Each field travels as GRIDLOCK_<FIELD>.
struct Settings {
  std::string gpu;  // its whole description as TOML, with --sms and --memory applied; empty: the default GPU
  unsigned devices = 1;
  unsigned jobs = 1;
  std::optional<uint64_t> seed;
  Order order = Order::kIndex;
  std::optional<std::vector<std::string>> decisions;  // as in schedule::Schedule
  bool tells = false;                                 // whether a seeded run journals its events
  std::string kernel;                                 // the pattern of a seeded run's schedule::Focus, if it has one
  std::vector<schedule::Schedule> rehearsals;         // to try at that focus; only their seeds and orders
  std::vector<std::string> checks;                    // "races", "uninit", "leaks"
  bool profiles = false;
  bool counts_exactly = false;     // a profile samples no requests
  std::filesystem::path cache;     // a folder private to the user
  std::filesystem::path compiler;  // gridlock-compile
  std::filesystem::path timeline;  // if set, the folder in which each process keeps a log

  // A variable that is not set leaves its field's default. Throws InputError for a malformed one.
  static Settings from_environment();
  // As NAME=VALUE.
  [[nodiscard]] std::vector<std::string> to_environment() const;
  // Only the fields from `seed` to `rehearsals`.
  [[nodiscard]] std::vector<std::string> schedule_environment() const;

  bool operator==(const Settings&) const = default;
};

}  // namespace gridlock::session
