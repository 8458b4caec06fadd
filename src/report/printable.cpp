#include "report/printable.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>

#include "support/text.h"

namespace gridlock::report {
namespace {

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

bool is_harmless(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool control = code < 0x20 || within(0x7F, 0x9F);
  const bool changes_layout = within(0x2028, 0x202E) || within(0x2066, 0x2069);
  return !control && !changes_layout && !within(0xD800, 0xDFFF) && code <= 0x10FFFF;
}

// The bytes in the character that `text` starts with, or 0 if it is malformed or harmful.
size_t harmless_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const size_t length = std::countl_one(lead);
  if (length == 0) return is_harmless(lead) ? 1 : 0;
  if (length == 1 || length > std::min<size_t>(4, text.size())) return 0;
  char32_t code = lead & (0x7F >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!is_continuation(byte)) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  return code >= kLeastOfLength[length] && is_harmless(code) ? length : 0;
}

template <class Escape>
std::string escaping_harmful(std::string_view text, Escape escape) {
  std::string out;
  while (!text.empty()) {
    const size_t length = harmless_length(text);
    out += length > 0 ? std::string(text.substr(0, length)) : escape(static_cast<unsigned char>(text.front()));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out;
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=/.,:@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  const std::string quotes_escaped = fmt::to_string(fmt::join(pieces_of(word, '\''), R"('\'')"));
  return "'" + escaping_harmful(quotes_escaped, [](unsigned byte) { return fmt::format("'$'\\x{:02x}''", byte); }) +
         "'";
}

}  // namespace

std::string printable(std::string_view text) {
  return escaping_harmful(text, [](unsigned byte) { return byte == '\t' ? "    " : fmt::format("\\x{:02x}", byte); });
}

size_t width_of(std::string_view text) { return text.size() - std::ranges::count_if(text, is_continuation); }

std::vector<std::string> wrapped(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  const std::string safe = printable(text);
  for (const std::string_view word : pieces_of(safe, ' ')) {
    if (lines.empty() || width_of(lines.back()) + 1 + width_of(word) > width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

std::string shell_text(const std::vector<std::string>& command) {
  std::vector<std::string> words(command.size());
  std::ranges::transform(command, words.begin(), shell_word);
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace gridlock::report
