#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "report/sink.h"

namespace gridlock::checks {

// Keeps one finding for each pair of source lines, and counts how often it comes until it is reported.
class Tally {
 public:
  struct Entry {
    report::Finding finding;  // for the first to fill in
    uint64_t count = 0;
  };

  // `unit` is what is counted: "byte".
  Tally(report::Sink& sink, std::string unit) : sink_(sink), unit_(std::move(unit)) {}

  Entry& entry(const SourceLine& one, const SourceLine& other, bool is_note);
  void report();

 private:
  using Line = std::pair<std::string, uint32_t>;
  using Entries = std::map<std::tuple<Line, Line, bool>, Entry>;

  report::Sink& sink_;
  std::string unit_;
  Entries entries_;
  std::vector<Entries::iterator> unreported_;
};

}  // namespace gridlock::checks
