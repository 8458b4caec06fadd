// The words that an option takes, kept with the option so that completion can offer them.
#pragma once

#include <fmt/format.h>

#include <CLI/App.hpp>

#include "support/text.h"

namespace gridlock::tools {

inline CLI::Validator one_of(const std::vector<std::string>& words) {
  return CLI::IsMember(words).description("").name(fmt::to_string(fmt::join(words, ",")));
}

// None unless its first check is `one_of`.
inline std::vector<std::string> choices_of(CLI::Option& option) {
  try {
    const std::vector<std::string_view> words = pieces_of(option.get_validator(0)->get_name(), ',');
    return words.size() > 1 ? std::vector<std::string>(words.begin(), words.end()) : std::vector<std::string>();
  } catch (const CLI::OptionNotFound&) {
    return {};
  }
}

}  // namespace gridlock::tools
