#include "lower/kernel_lowering.h"

#include <fmt/core.h>

#include "lower/emit.h"
#include "lower/function_copy.h"
#include "lower/shared_body.h"
#include "support/error.h"
#include "support/library_headers.h"
#include "support/text.h"

namespace gridlock::lower {
namespace {

// Of a string literal, which PTX gives as "{47, 117, 0}".
std::string text_of(const ptx::Variable& variable) {
  std::string text;
  for (const std::string_view number : pieces_of(variable.initializer, ',')) {
    text += whole_number<char>(trimmed(number.substr(number.find('{') + 1))).value_or('?');
  }
  return text;
}

}  // namespace

KernelLowering::KernelLowering(const ptx::Program& program, const ptx::Function& kernel, Dim3 block_size)
    : program_(program),
      reach_(program, kernel),
      plan_(reach_),
      kernel_{.name = std::string(kernel.name), .block_size = block_size, .parameter_bytes = kernel.parameter_bytes},
      builder_(kernel_),
      positions_(program),
      stack_(builder_) {
  uint32_t statements = 0;
  for (const ptx::ReachedFunction& function : reach_.functions()) {
    first_statement_number_.push_back(statements + 1);
    statements += function.body.statements.size();
  }
  place_shared_variables();
}

KernelLowering::~KernelLowering() = default;

ir::Kernel KernelLowering::lower(Wishes wishes) && {
  const ir::BlockId entry = kernel_.new_block();
  const ir::BlockId start = kernel_.new_block();
  kernel_.positions.emplace_back();  // of what no statement asked for
  if (wishes.counted) kernel_.listing.emplace_back();

  builder_.move_to(start);
  FunctionCopy(*this, reach_.functions().front()).lower();
  lower_shared_bodies();

  builder_.move_to(entry);
  builder_.set_position(0);
  stack_.finish(wishes.stack_limit);
  builder_.jump(start);
  return std::move(kernel_);
}

// Lowering one body may ask for another. Their returns can be wired up only once every call is known.
void KernelLowering::lower_shared_bodies() {
  for (size_t lowered = 0; lowered != shared_bodies_.size();) shared_bodies_[lowered++]->lower();
  for (const auto& body : shared_bodies_) body->finish();
}

void KernelLowering::place_shared_variables() {
  const ptx::SharedLayout layout = reach_.lay_out_shared(abi::kFirstSharedAddress);
  for (const auto& [variable, address] : layout.variables) {
    shared_addresses_[variable] = address;
    kernel_.shared.push_back({std::string(variable->name), address, static_cast<uint32_t>(variable->bytes)});
  }
  kernel_.shared_end = layout.end;
}

const isa::Form& KernelLowering::form_of(const ptx::Statement& statement) {
  const std::pair key(statement.opcode, statement.operands.size());
  auto known = forms_.find(key);
  if (known == forms_.end()) known = forms_.emplace(key, isa::find_form(key.first, key.second)).first;
  return known->second;
}

uint32_t KernelLowering::number_of(const ptx::ReachedFunction& function, const ptx::Statement& statement) const {
  return first_statement_number_[function.index] + (&statement - function.body.statements.data());
}

isa::Address KernelLowering::address_of(const ptx::Variable& variable) {
  if (variable.space == ptx::Space::kShared) {
    return {abi::Space::kShared, isa::constant(builder_, isa::Type::kU32, shared_addresses_.at(&variable))};
  }
  if (variable.space != ptx::Space::kGlobal && variable.space != ptx::Space::kConstant) {
    throw Unsupported(
        fmt::format("`{}`, a variable of each thread that is declared outside any function", variable.name));
  }
  if (variable.link_name.empty()) throw InputError(fmt::format("no module defines the variable `{}`", variable.name));
  const auto [known, is_new] = symbols_.emplace(&variable, kernel_.symbols.size());
  if (is_new) {
    kernel_.symbols.push_back(variable.link_name);
    kernel_.names_library_header.push_back(variable.name.starts_with("$str") && is_library_header(text_of(variable)));
  }
  return {abi::Space::kGlobal,
          {builder_, builder_.emit(ir::Op::kSymbol, ir::Type::k64, {}, known->second), isa::Type::kU64}};
}

SharedBody& KernelLowering::shared_body(const ptx::ReachedFunction& function) {
  for (const auto& body : shared_bodies_) {
    if (&body->function() == &function) return *body;
  }
  return *shared_bodies_.emplace_back(std::make_unique<SharedBody>(*this, function));
}

}  // namespace gridlock::lower
