#pragma once

#include <functional>
#include <map>

#include "checks/comparison.h"
#include "checks/tally.h"

namespace gridlock::checks {

// Turns conflicts into findings. A racy kernel has millions, so all but the first of a kind only count.
class RaceLog {
 public:
  RaceLog(const Timeline& timeline, report::Sink& sink) : timeline_(timeline), tally_(sink, "conflict") {}

  void add(const Conflict& conflict, bool same_value, const std::function<std::string()>& describe_memory);
  void report() { tally_.report(); }

 private:
  [[nodiscard]] const void* origin_of(const Record& record) const;

  const Timeline& timeline_;
  Tally tally_;
  std::map<std::tuple<const void*, const void*, bool>, Tally::Entry*> entries_;
};

}  // namespace gridlock::checks
