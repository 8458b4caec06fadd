#include "schedule/focus.h"

#include <fmt/core.h>
#include <regex.h>

#include <array>
#include <memory>

#include "support/error.h"

namespace gridlock::schedule {

std::function<bool(const std::string&)> kernel_matcher(const std::string& pattern) {
  if (pattern.empty())
    throw InputError("--kernel takes a regular expression, and this one is empty; use . for any kernel");
  const auto compiled = std::make_shared<regex_t>();
  if (const int error = regcomp(compiled.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
    std::array<char, 128> reason{};
    regerror(error, compiled.get(), reason.data(), reason.size());
    throw InputError(
        fmt::format("--kernel takes a regular expression, as grep -E does; not '{}': {}", pattern, reason.data()));
  }
  const std::shared_ptr<regex_t> regex(compiled.get(), [compiled](regex_t*) { regfree(compiled.get()); });
  return [regex](const std::string& name) { return regexec(regex.get(), name.c_str(), 0, nullptr, 0) == 0; };
}

}  // namespace gridlock::schedule
