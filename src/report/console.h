#pragma once

#include <string_view>

#include "report/text.h"

namespace gridlock::report {

// Standard error. On a terminal it has colour, unless NO_COLOR is set, and a progress line.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { progress(""); }

  void print(const Finding& finding, Role role);
  // Printable text, after a blank line if anything has been printed.
  void write(std::string_view text);
  // Why gridlock cannot go on. The message may have several lines.
  void error(std::string_view message);
  // Replaces the progress line. An empty text removes it.
  void progress(std::string_view text);
  // For a program with a prompt, which the line would erase.
  void forgo_progress() { is_terminal_ = false; }

 private:
  Style style_;
  bool is_terminal_;
  bool shows_progress_ = false;
  bool has_printed_ = false;
};

}  // namespace gridlock::report
