// The command line of the programs that take one named measurement a process.
#pragma once

#include <map>

#include "measure.h"

namespace gridlock::bench {

struct Effort {
  int reps;
  bool small;
  int scaled(int full) const { return small ? full / 64 : full; }
};

inline int run_measurement(const std::map<std::string, void (*)(Effort)>& measurements, int argc, char** argv) {
  const bool small = argc == 4 && std::string(argv[3]) == "--small";
  if (argc != 3 + small || !measurements.contains(argv[1]) || std::atoi(argv[2]) < 1) {
    std::string names;
    for (const auto& measurement : measurements) names += (names.empty() ? "" : "|") + measurement.first;
    fail(std::string("usage: ") + argv[0] + " " + names + " REPS [--small]");
  }
  measurements.at(argv[1])({std::atoi(argv[2]), small});
  return 0;
}

}  // namespace gridlock::bench
