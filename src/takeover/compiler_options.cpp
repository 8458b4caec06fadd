#include "takeover/compiler_options.h"

#include <algorithm>
#include <string_view>

#include "support/text.h"

namespace gridlock::takeover {
namespace {

// Without dashes or a value: the compilers take one dash or two, and NVRTC ignores spaces around an option.
std::string_view name_of(std::string_view option) {
  option = trimmed(option);
  if (!option.starts_with('-')) return {};
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  return option.substr(0, option.find_first_of("= "));
}

bool asks_for_lines(std::string_view option) {
  return name_of(option) == "lineinfo" || name_of(option) == "generate-line-info";
}

bool asks_for_debugging(std::string_view option) {
  return name_of(option) == "g" || name_of(option) == "G" || name_of(option) == "device-debug";
}

}  // namespace

Options keeping_ptx(Options options) {
  std::erase_if(options, [](const std::string& option) { return name_of(option) == "suppress-debug-info"; });
  if (std::ranges::any_of(options, asks_for_debugging)) {
    // That keeps the PTX too. Given both, as by nvcc -G, ptxas warns, and a build with -Werror would fail.
    std::erase_if(options, asks_for_lines);
  } else if (std::ranges::none_of(options, asks_for_lines)) {
    options.emplace_back("-lineinfo");
  }
  return options;
}

Options with_target_at_least(Options options, unsigned oldest_sm) {
  bool follows_name = false;
  for (std::string& option : options) {
    const bool names_target = name_of(option) == "arch" || name_of(option) == "gpu-architecture";
    const size_t digits = option.rfind('_') + 1;
    const bool holds_target = (names_target || follows_name) && digits != 0;
    follows_name = names_target && !holds_target;
    if (holds_target && whole_number<unsigned>(trimmed(option.substr(digits))).value_or(oldest_sm) < oldest_sm)
      option.replace(digits, std::string::npos, std::to_string(oldest_sm));
  }
  return options;
}

}  // namespace gridlock::takeover
