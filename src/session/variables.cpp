#include "session/variables.h"

#include <cstdlib>

#include "support/files.h"
#include "support/text.h"

namespace gridlock::session {

std::string inherited_variable(const std::string& name) {
  if (const char* value = std::getenv(name.c_str())) return value;
  const std::string at_start = try_read_file("/proc/self/environ").value_or("");
  for (const std::string_view variable : pieces_of(at_start, '\0')) {
    if (variable.starts_with(name + '=')) return std::string(variable.substr(name.size() + 1));
  }
  return "";
}

}  // namespace gridlock::session
