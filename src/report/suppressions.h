#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/finding.h"

namespace gridlock::report {

// Findings that the user has chosen not to hear of. Each line of the file is CAUSE:PATTERN.
class Suppressions {
 public:
  // Whether it begins as a rule does, and so is not the name of a file.
  static bool is_rule(std::string_view text);

  // Throws InputError, which names `file` and the line.
  void add(std::string_view text, std::string_view file);
  [[nodiscard]] bool cover(const Finding& finding) const;

 private:
  struct Rule {
    Cause cause;
    std::string pattern;
  };

  std::vector<Rule> rules_;
};

}  // namespace gridlock::report
