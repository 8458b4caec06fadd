#include "lower/function_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "lower/calls.h"
#include "lower/emit.h"
#include "lower/guard.h"
#include "lower/listing.h"
#include "ptx/lexer.h"
#include "support/error.h"

namespace gridlock::lower {
namespace {

using isa::Type;
using isa::Value;

// An error that says where it arose passes unchanged through the calls that lead there.
template <class Error>
struct Located : Error {
  using Error::Error;
};

}  // namespace

FunctionCopy::FunctionCopy(KernelLowering& kernel, const ptx::ReachedFunction& function, std::vector<SourceLine> calls,
                           SharedBody* shared_body)
    : kernel_(kernel),
      function_(function),
      body_(function.body),
      calls_(std::move(calls)),
      shared_body_(shared_body),
      registers_(body_.registers.size(), ir::kNone),
      homes_(body_.variables.size()),
      block_before_(body_.statements.size() + 1, ir::kNone) {
  if (!module().debug) fusions_ = find_fusions(body_);
}

void FunctionCopy::lower() {
  const bool grows_stack = std::ranges::any_of(
      body_.statements, [](const auto& statement) { return statement.opcode.starts_with("alloca"); });
  const ir::RegisterId entry_stack = grows_stack ? new_register(ir::Type::k32) : ir::kNone;
  if (grows_stack) builder().set(entry_stack, builder().get(stack_pointer()));
  lower_statements();
  if (grows_stack && is_reachable(builder())) builder().set(stack_pointer(), builder().get(entry_stack));
}

void FunctionCopy::lower_statements() {
  for (const ptx::Label& label : body_.labels) {
    ir::BlockId& block = block_before_[label.statement];
    if (label.kind == ptx::Label::Kind::kCode && block == ir::kNone) block = builder().kernel().new_block();
  }
  const auto continue_in = [&](ir::BlockId block) {
    if (block == ir::kNone) return;
    fall_into(builder(), block);
    builder().move_to(block);
  };
  for (size_t index = 0; index < body_.statements.size(); ++index) {
    continue_in(block_before_[index]);
    if (is_reachable(builder())) lower_located(body_.statements[index]);
  }
  continue_in(block_before_.back());
  continue_in(return_block_);
}

void FunctionCopy::lower_located(const ptx::Statement& statement) {
  auto& positions = builder().kernel().positions;
  builder().set_position(positions.size());
  positions.push_back(position_of(statement));
  try {
    if (!builder().kernel().listing.empty()) list(statement);
    if (!statement.guard) return lower_instruction(statement);
    const Guard guard(isa::Operand(*this, &*statement.guard, Type::kPred).read());
    lower_instruction(statement);
    guard.close();
  } catch (const Located<Unsupported>&) {
    throw;
  } catch (const Located<InputError>&) {
    throw;
  } catch (const Unsupported& error) {
    throw Located<Unsupported>(fmt::format("{}, at {}", error.what(), describe(statement)));
  } catch (const InputError& error) {
    throw Located<InputError>(fmt::format("{}: {}", describe(statement), error.what()));
  }
}

void FunctionCopy::list(const ptx::Statement& statement) {
  const size_t index = &statement - body_.statements.data();
  const bool has_label = block_before_[index] != ir::kNone;
  abi::Statement listed{.opcode = std::string(statement.opcode),
                        .where = builder().kernel().positions.back().where,
                        .begins_segment = index == 0 || has_label || ends_segment(body_.statements[index - 1]),
                        .has_label = has_label,
                        .forbids_unrolling = std::ranges::count(body_.not_unrolled, index) > 0};
  if (listed.begins_segment) builder().append({.op = ir::Op::kMark}, {});
  list_operands(*this, statement, listed);
  builder().kernel().listing.push_back(std::move(listed));
}

void FunctionCopy::lower_instruction(const ptx::Statement& statement) {
  const isa::Form& form = kernel_.form_of(statement);
  isa::Operands operands(*this, form, statement);
  form.row->instruction->lower(operands);
}

std::vector<SourceLine> FunctionCopy::users_lines(const ptx::Statement& statement) const {
  std::vector<SourceLine> lines = kernel_.positions().users_lines(function_, statement);
  lines.insert(lines.end(), calls_.begin(), calls_.end());
  lines.resize(std::min(lines.size(), 1 + abi::Position::kMostCallers));
  return lines;
}

abi::Position FunctionCopy::position_of(const ptx::Statement& statement) const {
  std::vector<SourceLine> lines = users_lines(statement);
  if (lines.empty()) lines.push_back(kernel_.positions().own_line(function_, statement));
  return {kernel_.number_of(function_, statement),
          std::string(statement.opcode),
          std::move(lines[0]),
          {lines.begin() + 1, lines.end()}};
}

std::string FunctionCopy::describe(const ptx::Statement& statement) const {
  const std::string in_ptx = ptx::describe_place(*module().text, statement.text);
  const SourceLine line = position_of(statement).where;
  return line.file.empty() ? in_ptx : fmt::format("{}:{}, {}", line.file, line.line, in_ptx);
}

const ptx::Module& FunctionCopy::module() const { return kernel_.program().modules()[function_.function->module]; }

Type FunctionCopy::register_type(const ptx::Operand& operand) const { return body_.registers[operand.index]; }

ir::RegisterId FunctionCopy::new_register(ir::Type type) {
  return own_registers_.emplace_back(builder().kernel().new_register(type));
}

ir::RegisterId FunctionCopy::register_of(const ptx::Operand& operand) {
  ir::RegisterId& id = registers_[operand.index];
  if (id == ir::kNone) {
    const bool in_halves = register_type(operand) == Type::kB128;
    id = new_register(in_halves ? ir::Type::k64 : isa::storage(register_type(operand)));
    if (in_halves) new_register(ir::Type::k64);
  }
  return id;
}

ir::RegisterId FunctionCopy::carry_flag() {
  if (carry_ == ir::kNone) carry_ = new_register(ir::Type::kPredicate);
  return carry_;
}

void FunctionCopy::note_factors(const ptx::Statement& product, Value left, Value right) {
  factors_.try_emplace(&product, left, right);
}

std::optional<isa::Product> FunctionCopy::fused_into(const ptx::Statement& sum) const {
  const auto term = fusions_.find(&sum);
  if (term == fusions_.end()) return std::nullopt;
  const auto& [left, right] = factors_.at(term->second.product);
  return {{left, right, term->second.side, term->second.negated}};
}

Home FunctionCopy::home_of(size_t variable) {
  if (!homes_[variable]) {
    const ptx::Variable& declared = body_.variables[variable];
    if (declared.bytes > kMostLocalBytes) {
      throw InputError(
          fmt::format("`{}` is larger than a thread's {} bytes of local memory", declared.name, kMostLocalBytes));
    }
    auto& locals = builder().kernel().locals;
    homes_[variable] = {.variable = locals.size()};
    locals.push_back({static_cast<uint32_t>(declared.bytes), declared.alignment});
  }
  return *homes_[variable];
}

isa::Address FunctionCopy::address_of_own(size_t variable) {
  const ptx::Variable& declared = body_.variables[variable];
  if (declared.space == ptx::Space::kShared) return kernel_.address_of(declared);
  // Parameters are declared first.
  if (function_.function->is_kernel && variable < body_.parameters.size()) {
    return {abi::Space::kParam, isa::constant(builder(), Type::kU32, declared.offset)};
  }
  const Home home = home_of(variable);
  return {abi::Space::kLocal,
          home.frame == ir::kNone ? local_address(builder(), home.variable) : get(builder(), home.frame) + home.offset};
}

isa::Address FunctionCopy::address_of(const ptx::Operand& operand) {
  if (operand.kind == ptx::Operand::Kind::kVariable) return address_of_own(operand.index);
  const ptx::Symbol symbol = kernel_.program().resolve(function_.function->module, operand.name);
  if (!symbol) throw InputError(fmt::format("`{}` has not been declared", operand.name));
  if (symbol.variable != nullptr) return kernel_.address_of(*symbol.variable);
  return {abi::Space::kGeneric, isa::constant(builder(), Type::kU64, symbol.function->address)};
}

abi::Space FunctionCopy::parameter_space() const {
  return function_.function->is_kernel ? abi::Space::kParam : abi::Space::kLocal;
}

Value FunctionCopy::is_constant_address(Value generic) {
  Value inside = generic.constant(Type::kPred, 0);
  for (const ptx::Variable* variable : kernel_.program().variables()) {
    if (variable->space != ptx::Space::kConstant) continue;
    inside = inside | (generic - kernel_.address_of(*variable).value < variable->bytes);
  }
  return inside;
}

Value FunctionCopy::reserve_stack(Value bytes, uint32_t alignment) {
  kernel_.stack().plan_unbounded_frames(0);
  return kernel_.stack().reserve(bytes, alignment);
}

const ptx::Label& FunctionCopy::label_of(const ptx::Operand& operand, ptx::Label::Kind kind) const {
  if (operand.kind != ptx::Operand::Kind::kLabel || body_.labels[operand.index].kind != kind) {
    throw InputError(fmt::format("`{}` is not a label that this branch can use", operand.name));
  }
  return body_.labels[operand.index];
}

ir::BlockId FunctionCopy::block_of(const ptx::Operand& label) const {
  return block_before_[label_of(label, ptx::Label::Kind::kCode).statement];
}

void FunctionCopy::jump(const ptx::Operand& label) { fall_into(builder(), block_of(label)); }

void FunctionCopy::jump_indexed(Value index, const ptx::Operand& labels) {
  std::vector<ir::BlockId> targets;
  for (const ptx::Operand& target : label_of(labels, ptx::Label::Kind::kBranchTargets).targets) {
    targets.push_back(block_of(target));
  }
  if (targets.empty()) throw InputError(fmt::format("`{}` lists no targets", labels.name));
  jump_by_index(index, targets);
}

void FunctionCopy::call(const ptx::Statement& statement) { lower_call(*this, statement); }

void FunctionCopy::return_to_caller() {
  if (function_.function->is_kernel) return exit();
  if (return_block_ == ir::kNone) return_block_ = builder().kernel().new_block();
  fall_into(builder(), return_block_);
}

void FunctionCopy::exit() {
  builder().kernel().blocks[builder().block()].position = builder().kernel().positions.size() - 1;
  end_block(builder());
}

}  // namespace gridlock::lower
