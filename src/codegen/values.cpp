#include "codegen/values.h"

#include "codegen/arithmetic.h"
#include "support/numbers.h"

namespace gridlock::codegen {

using analysis::Shape;
using ir::Op;
using ir::ValueId;

namespace {

llvm::Align alignment_of(llvm::Type* part) {
  return llvm::Align(std::clamp<uint64_t>(part->getPrimitiveSizeInBits() / 8, 1, part->isVectorTy() ? 32 : 8));
}

}  // namespace

std::pair<int64_t, int64_t> extremes(std::span<const int64_t> offsets) {
  const auto [least, greatest] = std::ranges::minmax(offsets);
  return {least, greatest};
}

std::vector<Parts> join_paths(Emitter& e, BasicBlock* other, std::vector<Parts> from_other,
                              const std::vector<Parts>& from_here) {
  BasicBlock* here = e.GetInsertBlock();
  BasicBlock* joined = e.new_block();
  e.CreateBr(joined);
  e.SetInsertPoint(other);
  e.CreateBr(joined);
  e.SetInsertPoint(joined);
  for (auto [parts, twins] : llvm::zip(from_other, from_here)) {
    for (auto [part, twin] : llvm::zip(parts, twins)) {
      llvm::PHINode* either = e.CreatePHI(part->getType(), 2);
      either->addIncoming(part, other);
      either->addIncoming(twin, here);
      part = either;
    }
  }
  return from_other;
}

Values::Values(Emitter& emitter, const analysis::Plan& plan)
    : e_(emitter), plan_(plan), variables_(plan.kernel.types.size()), known_(plan.kernel.types.size()) {
  for (ValueId value = 0; value < variables_.size(); ++value) {
    if (!plan.frame.is_variable(value)) continue;
    const size_t count = shape(value).is_affine() ? shape(value).groups() : 1;
    variables_[value] = e_.variable(count == 1 ? part_type(value) : llvm::ArrayType::get(part_type(value), count));
  }
}

void Values::discard_variables() {
  for (ValueId value = 0; value < variables_.size(); ++value) {
    if (variables_[value] == nullptr) continue;
    store(value, Parts(shape(value).is_affine() ? shape(value).groups() : 1, llvm::UndefValue::get(part_type(value))));
  }
}

// In memory, a varying predicate is a LaneMask.
llvm::Type* Values::part_type(ValueId value) const {
  if (shape(value).is_affine()) return type(value);
  return type(value)->isIntegerTy(1) ? e_.getInt32Ty() : Emitter::vector_type(type(value));
}

Value* Values::home(ValueId value) {
  return plan_.frame.holds(value) ? e_.at(e_.frame, plan_.frame.slot(value).offset) : variables_[value];
}

Parts Values::load(ValueId value, Value* from) {
  llvm::Type* part = part_type(value);
  Parts loaded;
  for (unsigned index = 0; index < (shape(value).is_affine() ? shape(value).groups() : 1); ++index) {
    loaded.push_back(
        e_.CreateAlignedLoad(part, index == 0 ? from : e_.CreateConstGEP1_32(part, from, index), alignment_of(part)));
  }
  if (!shape(value).is_affine() && type(value)->isIntegerTy(1)) loaded[0] = e_.to_lanes(loaded[0]);
  return loaded;
}

void Values::store(const Parts& parts, Value* to) {
  for (unsigned index = 0; index < parts.size(); ++index) {
    Value* part = parts[index];
    if (part->getType() == Emitter::vector_type(e_.getInt1Ty())) part = e_.to_mask(part);
    llvm::Type* type = part->getType();
    e_.CreateAlignedStore(part, index == 0 ? to : e_.CreateConstGEP1_32(type, to, index), alignment_of(type));
  }
}

void Values::clear(ValueId phi) {
  if (plan_.frame.holds(phi)) return;
  store(phi, Parts(shape(phi).is_affine() ? shape(phi).groups() : 1, llvm::Constant::getNullValue(part_type(phi))));
}

void Values::save(ValueId phi) {
  if (!plan_.frame.holds(phi)) store(load(phi), e_.at(e_.frame, plan_.frame.slot(phi).offset));
}

void Values::restore(ValueId phi) {
  if (!plan_.frame.holds(phi)) store(phi, load(phi, e_.at(e_.frame, plan_.frame.slot(phi).offset)));
}

void Values::define(ValueId value, Parts parts) {
  if (plan_.frame.holds(value) || variables_[value] != nullptr) store(value, parts);
  known_[value].parts = std::move(parts);
  learnt_.emplace_back(value, false);
}

void Values::forget_since(size_t count) {
  for (; learnt_.size() > count; learnt_.pop_back()) {
    const auto [value, was_vector] = learnt_.back();
    if (was_vector) {
      known_[value].vector = nullptr;
    } else {
      known_[value].parts.clear();
    }
  }
}

void Values::aside(llvm::function_ref<void()> emit) {
  const size_t count = learnt_.size();
  emit();
  forget_since(count);
}

Value* Values::leaf(const ir::Instruction& instruction, llvm::Type* type) {
  if (instruction.op == Op::kParameter) {
    return e_.load_constant(type, e_.at(e_.context_pointer(offsetof(abi::Context, parameters)), instruction.immediate));
  }
  if (instruction.op == Op::kSymbol) {
    Value* symbols = e_.context_pointer(offsetof(abi::Context, symbols));
    return e_.CreateTrunc(e_.load_constant(e_.getInt64Ty(), e_.at(symbols, instruction.immediate * sizeof(uint64_t))),
                          type);
  }
  const auto which = static_cast<abi::Special>(instruction.immediate);
  return which == abi::Special::kWarp ? e_.warp : e_.special(which);
}

const Parts& Values::parts(ValueId value) {
  Parts& known = known_[value].parts;
  if (!known.empty()) return known;
  const Shape& form = shape(value);
  if (plan_.frame.is_constant(value)) {
    known.assign(form.groups(), llvm::ConstantInt::get(type(value), form.residue));
  } else if (plan_.definitions.is_leaf(value)) {
    known = {leaf(plan_.definitions[value], type(value))};
  } else if (plan_.frame.is_recomputed(value)) {
    known = {apply(plan_.definitions[value], [&](ValueId operand) { return vector(operand); })};
  } else {
    known = load(value);
  }
  learnt_.emplace_back(value, false);
  return known;
}

Value* Values::vector(ValueId value) {
  const Shape& form = shape(value);
  if (!form.is_affine()) return parts(value)[0];
  if (known_[value].vector != nullptr) return known_[value].vector;
  Parts groups;
  for (Value* base : parts(value)) groups.push_back(e_.splat(base, form.group));
  Value* result = e_.concatenate(groups);
  if (form.has_offsets()) result = e_.CreateAdd(result, e_.numbers(type(value), form.offsets));
  learnt_.emplace_back(value, true);
  return known_[value].vector = result;
}

Value* Values::lane(ValueId value, unsigned index) {
  const Shape& form = shape(value);
  if (!form.is_affine()) return apply(plan_.definitions[value], [&](ValueId operand) { return lane(operand, index); });
  Value* base = parts(value)[index / form.group];
  return form.offsets[index] == 0 ? base : e_.CreateAdd(base, Emitter::number(base, form.offsets[index]));
}

Value* Values::scalar(ValueId value) {
  if (shape(value).is_uniform()) return lane(value, 0);
  Value* above = e_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, e_.active, e_.getTrue());
  return e_.CreateExtractElement(vector(value), e_.CreateXor(above, kWarpSize - 1));
}

Parts Values::as_shape(ValueId value, const Shape& wanted) {
  if (!wanted.is_affine()) return {vector(value)};
  Parts bases;
  for (unsigned first = 0; first < kWarpSize; first += wanted.group) bases.push_back(lane(value, first));
  return bases;
}

Value* Values::did_not_wrap(ValueId value) {
  Value* holds = e_.getTrue();
  if (shape(value).is_affine()) return holds;
  const ir::Instruction& instruction = plan_.definitions[value];
  if (instruction.op != Op::kZeroExtend && instruction.op != Op::kSignExtend) {
    for (const ValueId operand : instruction.operands) holds = e_.CreateAnd(did_not_wrap(operand), holds);
    return holds;
  }
  const ValueId narrow = instruction.operands[0];
  const Shape& form = shape(narrow);
  const unsigned width = type(narrow)->getIntegerBitWidth();
  const uint64_t bias = instruction.op == Op::kSignExtend ? uint64_t{1} << (width - 1) : 0;
  for (unsigned first = 0; first < kWarpSize; first += form.group) {
    const auto [least, greatest] = extremes(std::span(form.offsets).subspan(first, form.group));
    Value* base = lane(narrow, first);
    Value* lowest = e_.CreateAdd(base, Emitter::number(base, least + bias));
    holds = e_.CreateAnd(e_.CreateICmpULE(lowest, Emitter::number(base, low_bits(width) - (greatest - least))), holds);
  }
  return holds;
}

Parts Values::from_row(ValueId result, Value* row) {
  const Shape& form = shape(result);
  if (!form.is_affine()) return {e_.load_row(row, type(result))};
  Parts bases;
  for (unsigned first = 0; first < kWarpSize; first += form.group) {
    // The group's last lane stands in if none of them is active.
    Value* from_here = e_.CreateOr(e_.CreateAnd(e_.active, kAllLanes << first), lane_bit(first + form.group - 1));
    bases.push_back(e_.load_row_lane(row, type(result), e_.first_lane(from_here)));
  }
  return bases;
}

std::vector<Parts> Values::ask_engine(const ir::Instruction& instruction, Value* first) {
  for (size_t index = 0; index < instruction.operands.size(); ++index) {
    e_.store_row(e_.context_row(index), index == 0 && first != nullptr ? first : vector(instruction.operands[index]));
  }
  e_.call_engine(plan_.sites.of(instruction), e_.active);
  std::vector<Parts> results;
  for (const ValueId result : instruction.results) results.push_back(from_row(result, e_.context_row(results.size())));
  return results;
}

Value* Values::apply(const ir::Instruction& pure, llvm::function_ref<Value*(ValueId)> operand) {
  Parts operands;
  for (const ValueId value : pure.operands) operands.push_back(operand(value));
  return emit_arithmetic(e_, pure, operands, type(pure.results[0]));
}

void Values::compute(const ir::Instruction& pure) {
  const ValueId result = pure.results[0];
  const Shape& form = shape(result);
  if (plan_.frame.is_recomputed(result)) return;
  if (!form.is_affine()) {
    define(result, {apply(pure, [&](ValueId operand) { return vector(operand); })});
  } else {
    Parts bases;
    for (unsigned first = 0; first < kWarpSize; first += form.group) {
      bases.push_back(apply(pure, [&](ValueId operand) { return lane(operand, first); }));
    }
    define(result, std::move(bases));
  }
}

}  // namespace gridlock::codegen
