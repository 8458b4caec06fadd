#include "lower/fusion.h"

#include <algorithm>
#include <array>
#include <deque>
#include <span>
#include <string>
#include <utility>

#include "support/text.h"

namespace gridlock::lower {
namespace {

using ptx::Operand;
using ptx::Statement;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

std::vector<std::string_view> modifiers_of(const Statement& statement) {
  std::vector<std::string_view> words = pieces_of(statement.opcode, '.');
  words.erase(words.begin());
  return words;
}

// The assembler gives exact roots, and most exact quotients, a branch to a slow path.
bool ends_block(const Statement& statement) {
  if (!is_one_of(statement.name(), {"div", "rem", "rcp", "sqrt"}))
    return is_one_of(statement.name(), {"bra", "brx", "call", "ret", "exit"});
  return std::ranges::any_of(modifiers_of(statement), [](std::string_view word) {
    return is_one_of(word, {"rn", "rz", "rm", "rp", "s32", "s64", "u64"});
  });
}

// A product and a sum can fuse if this is the same for both, and not empty.
std::string format_of(const Statement& statement) {
  std::string type;
  bool flushes = false;
  for (const std::string_view modifier : modifiers_of(statement)) {
    if (modifier == "sat" && statement.name() != "mul") continue;
    if (modifier == "ftz") {
      flushes = true;
    } else if (type.empty() && is_one_of(modifier, {"f16", "f16x2", "bf16", "bf16x2", "f32", "f32x2", "f64"})) {
      type = modifier;
    } else {
      return "";
    }
  }
  return flushes ? type + ".ftz" : type;
}

struct Product {
  const Statement* statement;
  std::string format;
  std::vector<size_t> sums;         // that use it
  std::vector<uint32_t> last_held;  // the registers that hold it when its block ends
  bool has_other_uses = false;
};

struct Term {
  Product* product = nullptr;
  bool negated = false;
};

struct Sum {
  const Statement* statement;
  std::array<Term, 2> terms;
};

// Follows each product through copies and negations, to the end of its basic block.
class Uses {
 public:
  explicit Uses(const ptx::Body& body) : written_in_(body.registers.size()), crosses_blocks_(body.registers.size()) {
    std::vector<bool> labelled(body.statements.size() + 1);
    for (const ptx::Label& label : body.labels) {
      if (label.kind == ptx::Label::Kind::kCode) labelled[label.statement] = true;
    }
    for (size_t index = 0; index < body.statements.size(); ++index) {
      if (labelled[index]) end_block();
      visit(body.statements[index]);
      if (ends_block(body.statements[index])) end_block();
    }
    end_block();
    for (const Operand& result : body.results) read_rounded(result);
    for (Product& product : products) {
      product.has_other_uses |=
          std::ranges::any_of(product.last_held, [&](uint32_t at) { return crosses_blocks_[at]; });
    }
  }

  std::deque<Product> products;
  std::vector<Sum> sums;

 private:
  void end_block() {
    for (const auto& [where, term] : std::exchange(held_, {})) term.product->last_held.push_back(where);
    ++block_;
  }

  Term read_term(const Operand& operand) {
    if (operand.kind != Operand::Kind::kRegister) return {};
    if (written_in_[operand.index] != block_) crosses_blocks_[operand.index] = true;
    const auto found = held_.find(operand.index);
    return found == held_.end() ? Term() : found->second;
  }

  void read_rounded(const Operand& operand) {
    if (Product* product = read_term(operand).product) product->has_other_uses = true;
    for (const Operand& part : operand.parts) read_rounded(part);
  }

  void add_sum(const Statement& statement) {
    Sum sum{&statement, {read_term(statement.operands[1]), read_term(statement.operands[2])}};
    const bool doubles = sum.terms[0].product == sum.terms[1].product;
    for (const Term& term : sum.terms) {
      if (term.product == nullptr) continue;
      term.product->sums.push_back(sums.size());
      term.product->has_other_uses |= doubles || term.product->format != format_of(statement);
    }
    sums.push_back(sum);
  }

  // Notes the statement's reads, and returns what its destination holds.
  Term evaluate(const Statement& statement) {
    const std::string_view name = statement.name();
    const auto sources = std::span(statement.operands).subspan(1);
    if (sources.size() == 2 && is_one_of(name, {"add", "sub"})) {
      add_sum(statement);
      return {};
    }
    if (sources.size() == 1 && is_one_of(name, {"mov", "neg"}) && !statement.guard) {
      const Term term = read_term(sources[0]);
      if (term.product != nullptr && (name == "mov" || format_of(statement) == term.product->format))
        return {term.product, term.negated != (name == "neg")};
    }
    for (const Operand& source : sources) read_rounded(source);
    if (name != "mul" || statement.guard || format_of(statement).empty()) return {};
    return {&products.emplace_back(&statement, format_of(statement))};
  }

  void visit(const Statement& statement) {
    if (statement.operands.empty()) return;
    const Operand& first = statement.operands[0];
    // Registers in a vector may be accumulators, which are read too.
    if (first.kind != Operand::Kind::kRegister) {
      for (const Operand& operand : statement.operands) read_rounded(operand);
      return;
    }
    const Term result = evaluate(statement);
    if (statement.guard) read_rounded(first);
    written_in_[first.index] = block_;
    held_.erase(first.index);
    if (result.product != nullptr) held_[first.index] = result;
  }

  uint32_t block_ = 1;
  std::vector<uint32_t> written_in_;  // by register: the last block to write it
  std::vector<bool> crosses_blocks_;
  std::unordered_map<uint32_t, Term> held_;  // by register
};

}  // namespace

// A product is fused only if it then needs no rounded copy. Those with one use go first, and left terms before right.
Fusions find_fusions(const ptx::Body& body) {
  const Uses uses(body);
  Fusions fusions;
  const auto is_free = [&](size_t sum) { return !fusions.contains(uses.sums[sum].statement); };
  const auto fuse = [&](const Product& product) {
    for (const size_t number : product.sums) {
      const Sum& sum = uses.sums[number];
      const unsigned side = sum.terms[0].product == &product ? 0 : 1;
      fusions[sum.statement] = {product.statement, side, sum.terms[side].negated};
    }
  };
  for (const bool shared : {false, true}) {
    for (const Sum& sum : uses.sums) {
      for (const auto& [product, negated] : sum.terms) {
        if (product != nullptr && !product->has_other_uses && (product->sums.size() > 1) == shared &&
            std::ranges::all_of(product->sums, is_free)) {
          fuse(*product);
        }
      }
    }
  }
  return fusions;
}

}  // namespace gridlock::lower
