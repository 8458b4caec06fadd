#include "report/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "report/printable.h"
#include "support/files.h"
#include "support/text.h"

namespace gridlock::report {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Not through stdio, whose lock a thread of the program may hold. A failure has nowhere to be reported.
void emit(std::string_view text) { write_all(STDERR_FILENO, text); }

}  // namespace

Console::Console() : is_terminal_(isatty(STDERR_FILENO) == 1 && variable("TERM") != "dumb") {
  style_.colour = is_terminal_ && variable("NO_COLOR").empty();
  winsize size{};
  if (is_terminal_ && ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    style_.width = std::min<size_t>(style_.width, size.ws_col);
  }
}

void Console::print(const Finding& finding, Role role) { write(to_text(finding, role, style_)); }

void Console::write(std::string_view text) {
  progress("");
  emit((has_printed_ ? "\n" : "") + std::string(text));
  has_printed_ = true;
}

void Console::error(std::string_view message) {
  progress("");
  std::string out = "gridlock: ";
  for (const std::string_view line : pieces_of(trimmed(message), '\n')) out += printable(line) + '\n';
  emit(out);
}

void Console::progress(std::string_view text) {
  if (!is_terminal_ || (text.empty() && !shows_progress_)) return;
  const auto lines = wrapped(text, style_.width - 1);
  shows_progress_ = !lines.empty();
  // The cursor goes back to the margin, so that the program's own output starts there.
  emit("\r\x1b[K" + (shows_progress_ ? lines.front() + '\r' : ""));
}

}  // namespace gridlock::report
