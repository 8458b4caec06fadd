#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "ptx/constant.h"
#include "ptx/lexer.h"
#include "ptx/program.h"

namespace gridlock::ptx {
namespace {

constexpr uint64_t kMostInitialBytes = 1 << 30;

class InitializerParser {
 public:
  InitializerParser(const Program& program, const Variable& variable, const Program::AddressOf& address_of)
      : program_(program),
        variable_(variable),
        address_of_(address_of),
        lexer_(*program.modules()[variable.module].text, variable.initializer) {}

  std::vector<std::byte> parse() && {
    parse_part(0, 0, variable_.bytes);
    if (!lexer_.at(Token::Kind::kEnd)) lexer_.expected("`;`");
    return std::move(bytes_);
  }

 private:
  // Fills the `size` bytes at `offset`, which the extents from `rank` on describe.
  void parse_part(size_t rank, uint64_t offset, uint64_t size) {
    if (rank == variable_.extents.size()) return store(offset, parse_element());
    lexer_.expect("{");
    const uint64_t extent = variable_.extents[rank];
    for (uint64_t index = 0; !lexer_.accept("}"); ++index) {
      if (index != 0) lexer_.expect(",");
      if (index == extent) lexer_.fail(lexer_.peek().text, "this initialiser has too many elements");
      parse_part(rank + 1, offset + index * (size / extent), size / extent);
    }
  }

  // A value, or some of its bytes: 0xFF00(value).
  uint64_t parse_element() {
    if (lexer_.at(Token::Kind::kWord)) return parse_address();
    const Operand constant = parse_constant(lexer_);
    if (constant.value == 0 || !lexer_.accept("(")) return constant_bits(constant, variable_.type);
    const uint64_t whole = lexer_.at(Token::Kind::kWord) ? parse_address() : parse_integer(lexer_);
    lexer_.expect(")");
    return (whole & constant.value) >> std::countr_zero(constant.value);
  }

  // Global and constant addresses are generic already.
  uint64_t parse_address() {
    const bool is_generic = lexer_.accept("generic");
    if (is_generic) lexer_.expect("(");
    const uint64_t address = address_of(lexer_.expect(Token::Kind::kWord, "a name"));
    if (is_generic) lexer_.expect(")");
    return address + parse_offset(lexer_);
  }

  uint64_t address_of(std::string_view name) const {
    const Symbol symbol = program_.resolve(variable_.module, name);
    if (symbol.function != nullptr) return symbol.function->address;
    if (!symbol || symbol.variable->link_name.empty()) {
      lexer_.fail(name, fmt::format("no module defines a global or constant variable `{}`", name));
    }
    return address_of_(*symbol.variable);
  }

  void store(uint64_t offset, uint64_t value) {
    const size_t size = std::min<size_t>(bytes(variable_.type), sizeof value);
    if (offset >= kMostInitialBytes) lexer_.unsupported(variable_.name, "an initialiser of more than 1 GiB");
    bytes_.resize(offset + size);
    std::memcpy(&bytes_[offset], &value, size);
  }

  const Program& program_;
  const Variable& variable_;
  const Program::AddressOf& address_of_;
  Lexer lexer_;
  std::vector<std::byte> bytes_;
};

}  // namespace

std::vector<std::byte> Program::initial_bytes(const Variable& variable, const AddressOf& address_of) const {
  if (variable.initializer.empty()) return {};
  return InitializerParser(*this, variable, address_of).parse();
}

}  // namespace gridlock::ptx
