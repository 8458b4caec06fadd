#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gridlock::ptx {

struct Token {
  enum class Kind : uint8_t {
    kEnd,
    kWord,       // with any dotted parts: ld.shared::cta.u32, %tid.x
    kDirective,  // one dotted part: .reg
    kNumber,
    kString,  // with its quotes
    kPunctuation,
  };

  Kind kind = Kind::kEnd;
  std::string_view text;
};

// "PTX line 12 (`mov.u32 %r1, 0;`)", for the line of `text` in which `part` starts.
std::string describe_place(std::string_view text, std::string_view part);

// Reads a part of a module's text, one token ahead. Whatever does not fit is an InputError that names its line.
class Lexer {
 public:
  Lexer(const std::string& text, std::string_view part);

  [[nodiscard]] const Token& peek() const { return token_; }
  [[nodiscard]] bool at(Token::Kind kind) const { return token_.kind == kind; }
  [[nodiscard]] bool at(std::string_view text) const { return token_.text == text; }

  Token next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);

  // From the start of `first` to the end of the last token taken.
  [[nodiscard]] std::string_view since(std::string_view first) const { return {first.begin(), taken_end_}; }
  // Passes over everything from the next token, an opening brace, to its partner, without reading tokens.
  std::string_view skip_braces();
  // Passes over the next token and the rest of its line.
  void skip_line();

  [[noreturn]] void expected(std::string_view what) const;
  [[noreturn]] void fail(std::string_view part, std::string_view problem) const;
  [[noreturn]] void unsupported(std::string_view part, std::string_view feature) const;

 private:
  void resume_at(const char* position);
  [[nodiscard]] const char* after_blanks(const char* position) const;
  [[nodiscard]] const char* after_comment(const char* position) const;
  [[nodiscard]] const char* after_string(const char* position) const;
  [[nodiscard]] Token read_token(const char* start) const;

  std::string_view text_;  // ends in a NUL, which stops every scan
  const char* end_;
  const char* taken_end_ = nullptr;
  Token token_;
};

}  // namespace gridlock::ptx
