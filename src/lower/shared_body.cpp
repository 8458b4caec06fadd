#include "lower/shared_body.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "lower/arguments.h"
#include "lower/emit.h"
#include "support/error.h"
#include "support/numbers.h"

namespace gridlock::lower {
namespace {

using isa::Type;
using isa::Value;
using isa::Values;

// A frame starts with the stack pointer to go back to, and the number of the call.
constexpr uint32_t kCallNumberOffset = 4;
constexpr uint32_t kHeaderBytes = 8;
constexpr uint32_t kWidestRegister = 8;

bool is_register(const ptx::Operand& operand) { return operand.kind != ptx::Operand::Kind::kVariable; }

}  // namespace

SharedBody::SharedBody(KernelLowering& kernel, const ptx::ReachedFunction& function)
    : kernel_(kernel),
      builder_(kernel.builder()),
      copy_(kernel, function, {}, this),
      frame_(builder_.kernel().new_register(ir::Type::k32)),
      entry_(builder_.kernel().new_block()),
      frame_bytes_(kHeaderBytes),
      frame_alignment_(kWidestRegister) {
  const ptx::Body& body = function.body;
  for (size_t index = 0; index < body.variables.size(); ++index) {
    if (body.variables[index].space == ptx::Space::kShared) continue;
    copy_.set_home(index, {.frame = frame_, .offset = add_to_frame(body.variables[index])});
  }
  for (size_t index = 0; index < body.parameters.size(); ++index) {
    parameter_slots_.push_back(slot_for(body.parameters[index], function.function->parameters[index]));
  }
  for (size_t index = 0; index < body.results.size(); ++index) {
    result_slots_.push_back(slot_for(body.results[index], function.function->results[index]));
  }
}

uint32_t SharedBody::add_to_frame(const ptx::Variable& variable) {
  const uint64_t offset = round_up<uint64_t>(frame_bytes_, variable.alignment);
  if (offset + variable.bytes > kMostLocalBytes) {
    throw InputError(fmt::format("`{}` needs more than a thread's {} bytes of local memory", function().function->name,
                                 kMostLocalBytes));
  }
  frame_bytes_ = offset + variable.bytes;
  frame_alignment_ = std::max(frame_alignment_, variable.alignment);
  return offset;
}

// Parameters and results that are registers pass through the frame too.
uint32_t SharedBody::slot_for(const ptx::Operand& operand, const ptx::Variable& declared) {
  return is_register(operand) ? add_to_frame(declared) : copy_.home_of(operand.index).offset;
}

void SharedBody::call_from(FunctionCopy& caller, const ptx::Call& call) {
  std::vector<Values> arguments;
  arguments.reserve(call.arguments.size());
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    arguments.push_back(read_argument(caller, call.arguments[index], function().function->parameters[index]));
  }
  const bool may_reenter = kernel_.plan().may_reenter(caller.function(), function());
  const Reentry reentry = may_reenter ? caller.shared_body()->begin_reentry() : Reentry{};

  push_frame(arguments);
  builder_.jump(entry_);
  builder_.move_to(returns_.emplace_back(builder_.kernel().new_block()));
  const std::vector<Values> results = pop_frame();

  if (may_reenter) caller.shared_body()->end_reentry(reentry);
  for (size_t index = 0; index < results.size(); ++index) write_argument(caller, call.results[index], results[index]);
}

void SharedBody::push_frame(std::span<const Values> arguments) {
  const Value stack_before = get(builder_, kernel_.stack().pointer());
  const Value frame = kernel_.stack().reserve(stack_before.constant(frame_bytes_), frame_alignment_);
  store_local(frame, stack_before);
  store_local(frame + kCallNumberOffset, frame.constant(returns_.size()));
  for (size_t index = 0; index < arguments.size(); ++index)
    store_pieces(frame + parameter_slots_[index], arguments[index]);
  builder_.set(frame_, frame.id());
}

std::vector<Values> SharedBody::pop_frame() {
  const Value frame = get(builder_, frame_);
  std::vector<Values> results;
  results.reserve(result_slots_.size());
  for (size_t index = 0; index < result_slots_.size(); ++index) {
    results.push_back(load_pieces(frame + result_slots_[index], function().function->results[index]));
  }
  builder_.set(kernel_.stack().pointer(), load_local(frame, Type::kU32).id());
  return results;
}

SharedBody::Reentry SharedBody::begin_reentry() {
  ir::Kernel& kernel = builder_.kernel();
  const Reentry reentry{kernel.new_block(), kernel.new_block(), kernel.new_block(), kernel.new_block(),
                        builder_.position()};
  builder_.jump(reentry.save);
  builder_.move_to(reentry.saved);
  return reentry;
}

void SharedBody::end_reentry(Reentry reentry) {
  builder_.jump(reentry.restore);
  builder_.move_to(reentry.restored);
  reentries_.push_back(reentry);
}

void SharedBody::lower() {
  const ptx::Body& body = function().body;
  const ptx::Function& declared = *function().function;
  first_block_ = builder_.kernel().blocks.size();
  builder_.move_to(entry_);
  for (size_t index = 0; index < body.parameters.size(); ++index) {
    if (!is_register(body.parameters[index])) continue;
    const Value slot = get(builder_, frame_) + parameter_slots_[index];
    write_argument(copy_, body.parameters[index], load_pieces(slot, declared.parameters[index]));
  }
  copy_.lower();
  for (size_t index = 0; index < body.results.size() && is_reachable(builder_); ++index) {
    if (!is_register(body.results[index])) continue;
    const Value slot = get(builder_, frame_) + result_slots_[index];
    store_pieces(slot, read_argument(copy_, body.results[index], declared.results[index]));
  }
  exit_ = builder_.block();
  exit_position_ = builder_.position();
  end_block_ = builder_.kernel().blocks.size();
}

void SharedBody::finish() {
  const std::vector<ir::RegisterId> kept = registers_to_keep();
  for (const Reentry& reentry : reentries_) fill(reentry, kept);

  const uint64_t bytes = frame_bytes_ + frame_alignment_;
  if (reentries_.empty()) {
    kernel_.stack().plan_frame(bytes);
  } else {
    kernel_.stack().plan_unbounded_frames(bytes + kWidestRegister * kept.size());
  }

  if (exit_ == ir::kNone) return;
  builder_.move_to(exit_);
  builder_.set_position(exit_position_);
  jump_by_index(load_local(get(builder_, frame_) + kCallNumberOffset, Type::kU32), returns_);
}

// A register that every block sets before it reads it is never live across a call.
std::vector<ir::RegisterId> SharedBody::registers_to_keep() const {
  std::unordered_set<ir::RegisterId> inherited;
  for (ir::BlockId block = first_block_; block < end_block_; ++block) {
    std::unordered_set<ir::RegisterId> set_here;
    for (const ir::Instruction& instruction : builder_.kernel().blocks[block].instructions) {
      if (instruction.op == ir::Op::kSetRegister) set_here.insert(instruction.immediate);
      if (instruction.op == ir::Op::kGetRegister && !set_here.contains(instruction.immediate)) {
        inherited.insert(instruction.immediate);
      }
    }
  }
  std::vector<ir::RegisterId> kept{frame_};
  std::ranges::copy_if(copy_.own_registers(), std::back_inserter(kept),
                       [&](auto id) { return inherited.contains(id); });
  return kept;
}

void SharedBody::fill(const Reentry& reentry, std::span<const ir::RegisterId> kept) {
  Stack& stack = kernel_.stack();
  const uint32_t bytes = kWidestRegister * kept.size();
  builder_.set_position(reentry.position);

  builder_.move_to(reentry.save);
  Value area = stack.reserve(isa::constant(builder_, Type::kU32, bytes), kWidestRegister);
  for (size_t index = 0; index < kept.size(); ++index)
    store_local(area + kWidestRegister * index, get(builder_, kept[index]));
  builder_.jump(reentry.saved);

  builder_.move_to(reentry.restore);
  area = stack.release(bytes);
  for (size_t index = 0; index < kept.size(); ++index) {
    builder_.set(kept[index], load_local(area + kWidestRegister * index, register_type(builder_, kept[index])).id());
  }
  builder_.jump(reentry.restored);
}

}  // namespace gridlock::lower
