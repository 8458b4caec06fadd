#include "ptx/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace gridlock::ptx {
namespace {

constexpr size_t kLongestQuote = 160;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

const char* after_name(const char* position) {
  for (;;) {
    while (is_letter(*position) || is_digit(*position)) ++position;
    if (position[0] != ':' || position[1] != ':') return position;
    position += 2;
  }
}

const char* after_word(const char* position) {
  do {
    position = after_name(position + 1);
  } while (*position == '.');
  return position;
}

const char* after_number(const char* start) {
  const char* end = after_word(start);
  const bool is_hexadecimal = start[0] == '0' && std::strchr("xXfFdD", start[1]) != nullptr;
  const bool has_signed_exponent = (end[-1] == 'e' || end[-1] == 'E') && (*end == '+' || *end == '-');
  return has_signed_exponent && !is_hexadecimal ? after_word(end) : end;
}

const char* after_punctuation(const char* start) {
  if (std::strchr("<>=!&|", *start) == nullptr) return start + 1;
  constexpr std::string_view kPairs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
  return start + (std::ranges::count(kPairs, std::string_view(start, 2)) != 0 ? 2 : 1);
}

const char* end_of_line(const char* position) { return position + std::strcspn(position, "\n"); }

}  // namespace

std::string describe_place(std::string_view text, std::string_view part) {
  const std::string_view before(text.begin(), part.begin());
  const char* line = text.data() + (before.rfind('\n') + 1);
  std::string quote;
  for (; *line != '\n' && *line != '\0' && quote.size() < kLongestQuote; ++line) {
    if (!is_blank(*line)) {
      quote += *line >= ' ' && *line <= '~' ? *line : '?';
    } else if (!quote.empty() && quote.back() != ' ') {
      quote += ' ';
    }
  }
  if (quote.ends_with(' ')) quote.pop_back();
  return fmt::format("PTX line {} (`{}`)", std::ranges::count(before, '\n') + 1, quote);
}

Lexer::Lexer(const std::string& text, std::string_view part) : text_(text), end_(part.data() + part.size()) {
  resume_at(part.begin());
}

Token Lexer::next() {
  const Token taken = token_;
  resume_at(taken.text.data() + taken.text.size());
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("`{}`", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) expected(what);
  return next().text;
}

std::string_view Lexer::skip_braces() {
  if (!at("{")) expected("`{`");
  const std::string_view opening = token_.text;
  const char* position = opening.data() + 1;
  for (unsigned depth = 1; depth != 0;) {
    position += std::strcspn(position, "{}/\"");
    switch (*position) {
      case '\0':
        fail(opening, "this `{` is never closed");
      case '"':
        position = after_string(position);
        break;
      case '/':
        position = std::max(after_comment(position), position + 1);
        break;
      default:
        depth += *position++ == '{' ? 1 : -1;
    }
  }
  resume_at(position);
  return since(opening);
}

void Lexer::skip_line() { resume_at(end_of_line(token_.text.begin())); }

void Lexer::expected(std::string_view what) const {
  const bool is_printable = !at(Token::Kind::kEnd) && token_.text[0] > ' ' && token_.text[0] <= '~';
  const std::string found = is_printable            ? fmt::format("`{}`", token_.text.substr(0, kLongestQuote))
                            : at(Token::Kind::kEnd) ? "the end of the text"
                                                    : "a byte that is not text";
  fail(token_.text, fmt::format("expected {}, found {}", what, found));
}

void Lexer::fail(std::string_view part, std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", describe_place(text_, part), problem));
}

void Lexer::unsupported(std::string_view part, std::string_view feature) const {
  throw Unsupported(fmt::format("{}, at {}", feature, describe_place(text_, part)));
}

void Lexer::resume_at(const char* position) {
  taken_end_ = position;
  token_ = read_token(after_blanks(position));
}

const char* Lexer::after_blanks(const char* position) const {
  for (;;) {
    while (is_blank(*position)) ++position;
    const char* after = *position == '#' ? end_of_line(position) : after_comment(position);
    if (after == position) return position;
    position = after;
  }
}

const char* Lexer::after_comment(const char* position) const {
  if (position[0] != '/') return position;
  if (position[1] == '/') return end_of_line(position);
  if (position[1] != '*') return position;
  const char* closing = std::strstr(position + 2, "*/");
  if (closing == nullptr) fail({position, 2}, "this comment is never closed");
  return closing + 2;
}

const char* Lexer::after_string(const char* position) const {
  const char* end = position + 1;
  for (; *end != '"'; ++end) {
    if (*end == '\\') ++end;
    if (*end == '\n' || *end == '\0') fail({position, 1}, "this string is never closed");
  }
  return end + 1;
}

Token Lexer::read_token(const char* start) const {
  using enum Token::Kind;
  if (start >= end_ || *start == '\0') return {kEnd, {start, start}};
  if (is_letter(*start) || (*start == '%' && !is_blank(start[1]))) return {kWord, {start, after_word(start)}};
  if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) return {kNumber, {start, after_number(start)}};
  if (*start == '.') return {kDirective, {start, after_name(start + 1)}};
  if (*start == '"') return {kString, {start, after_string(start)}};
  return {kPunctuation, {start, after_punctuation(start)}};
}

}  // namespace gridlock::ptx
