#include "codegen/access_checks.h"

namespace gridlock::codegen {
namespace {

using abi::Space;
using analysis::Shape;
using ir::Op;
using ir::ValueId;

// No Bounds has a higher limit.
constexpr uint64_t kMostIndices = uint64_t{1} << 30;

}  // namespace

AccessChecks::AccessChecks(Emitter& emitter, Values& values, const analysis::Plan& plan, const Run& run,
                           abi::Site& site)
    : e_(emitter),
      values_(values),
      plan_(plan),
      access_(*run.leader),
      site_(site),
      address_(access_.operands[0]),
      bytes_(site.bytes()),
      least_(std::ranges::min(run.members, {}, &Run::Member::offset).offset),
      extent_(std::ranges::max(run.members, {}, &Run::Member::offset).offset - least_ + bytes_) {}

void AccessChecks::require(Value* condition) {
  if (condition == e_.getTrue()) return;
  if (doubtful_ == nullptr) doubtful_ = e_.new_block("doubtful");
  e_.expect(condition, doubtful_);
}

// Where `span` bytes may start.
AccessChecks::Bounds AccessChecks::bounds(uint32_t span) {
  if (abi::has_wide_addresses(space())) {
    site_.span = span;
    Value* cached =
        e_.at(e_.context_pointer(offsetof(abi::Context, bounds)), plan_.sites.of(access_) * sizeof(abi::Bounds));
    return {e_.CreateLoad(e_.getInt64Ty(), e_.at(cached, offsetof(abi::Bounds, start))),
            e_.CreateLoad(e_.getInt64Ty(), e_.at(cached, offsetof(abi::Bounds, limit))),
            e_.CreateLoad(e_.getPtrTy(), e_.at(cached, offsetof(abi::Bounds, storage)))};
  }
  const auto [begin, end] = fixed_extent();
  Value* length = e_.getInt32(end - begin);
  const auto& shared = plan_.kernel.shared;
  if (space() == Space::kShared && std::ranges::count(shared, 0U, &abi::SharedVariable::bytes) > 0) {
    length = e_.CreateAdd(length, e_.special(abi::Special::kDynamicSharedBytes));
  }
  Value* room = e_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, length, e_.getInt32(span - bytes_));
  const size_t field = space() == Space::kShared  ? offsetof(abi::Context, shared)
                       : space() == Space::kLocal ? offsetof(abi::Context, local)
                                                  : offsetof(abi::Context, parameters);
  return {e_.getInt32(begin), e_.CreateLShr(room, std::countr_zero(bytes_)), e_.at(e_.context_pointer(field), begin)};
}

std::pair<uint32_t, uint32_t> AccessChecks::fixed_extent() const {
  const ir::Kernel& kernel = plan_.kernel;
  if (space() == Space::kShared) return {kernel.shared_begin, kernel.shared_end};
  return {0, space() == Space::kLocal ? kernel.local_bytes : kernel.parameter_bytes};
}

bool AccessChecks::is_always_good() const {
  if (abi::has_wide_addresses(space()) || !values_.shape(address_).is_affine()) return false;
  const analysis::Range range = plan_.divergence.range(address_);
  const auto [begin, end] = fixed_extent();
  return static_cast<int64_t>(range.low) + least_ >= begin && range.high + least_ + extent_ <= end &&
         alignment_bits(values_.shape(address_)) >= static_cast<unsigned>(std::countr_zero(bytes_));
}

// A misaligned offset becomes a huge index.
Value* AccessChecks::to_index(Value* offset) {
  Value* turn = Emitter::number(offset, std::countr_zero(bytes_));
  return e_.CreateIntrinsic(llvm::Intrinsic::fshr, {offset->getType()}, {offset, offset, turn});
}

Value* AccessChecks::is_within(Value* offset, Value* limit) {
  return e_.CreateICmpULT(to_index(offset), offset->getType()->isVectorTy() ? e_.splat(limit) : limit);
}

// Each lane's distance from `storage`, checked in the active lanes.
Value* AccessChecks::checked_offsets(const Bounds& within) {
  Value* offsets = e_.CreateSub(values_.vector(address_), e_.splat(within.start));
  if (is_always_good()) return offsets;
  Value* lowest = e_.CreateAdd(offsets, Emitter::number(offsets, least_));
  require(e_.CreateIsNull(e_.active_where(e_.CreateNot(is_within(lowest, within.limit)))));
  return offsets;
}

bool AccessChecks::follows_pattern() const {
  const Shape& shape = values_.shape(address_);
  const auto is_regular = [&](int64_t offset) { return offset % bytes_ == 0 && std::abs(offset) < kWidestSpan; };
  if (shape.kind == Shape::Kind::kVarying || !std::ranges::all_of(shape.offsets, is_regular)) return false;
  // Lanes that are switched off along a diagonal or a column often lie far outside the array.
  const auto [least, greatest] = extremes(shape.offsets);
  const bool scalars = access_.op == Op::kLoad && values_.shape(accessed_values(access_)[0]).is_affine();
  return e_.all_active() || scalars || is_always_good() || greatest - least + extent_ <= abi::kSharedPadding;
}

Pattern AccessChecks::checked_pattern() {
  const Shape& shape = values_.shape(address_);
  const auto group_extremes = [&](unsigned first) {
    return extremes(std::span(shape.offsets).subspan(first, shape.group));
  };
  int64_t span = 0;
  for (unsigned first = 0; first < kWarpSize; first += shape.group) {
    span = std::max(span, group_extremes(first).second - group_extremes(first).first + extent_);
  }
  const Bounds within = bounds(span);
  Pattern pattern{.offsets = shape.offsets};
  Value* farthest = nullptr;
  for (unsigned first = 0; first < kWarpSize; first += shape.group) {
    Value* offset = e_.CreateSub(values_.lane(address_, first), within.start);
    Value* index = to_index(e_.CreateAdd(offset, Emitter::number(offset, group_extremes(first).first + least_)));
    farthest = first == 0 ? index : e_.CreateBinaryIntrinsic(llvm::Intrinsic::umax, farthest, index);
    pattern.pointers.push_back(e_.CreatePtrAdd(within.storage, offset));
  }
  if (is_always_good()) return pattern;
  Value* good = e_.CreateAnd(e_.CreateICmpULT(farthest, within.limit), values_.did_not_wrap(address_));
  if (space() == Space::kShared && shape.groups() == 1 && span <= abi::kSharedPadding && !e_.all_active()) {
    excuse_inactive_lanes(good);
  } else {
    require(good);
  }
  return pattern;
}

// `if (t >= step) x = tile[t - step]` strays only in lanes that are switched off, and only into the padding.
void AccessChecks::excuse_inactive_lanes(Value* all_good) {
  BasicBlock* closer_look = e_.new_block();
  e_.expect(all_good, closer_look);
  BasicBlock* good = e_.GetInsertBlock();
  e_.SetInsertPoint(closer_look);
  values_.aside([&] { checked_offsets(bounds(extent_)); });
  e_.CreateBr(good);
  e_.SetInsertPoint(good);
}

// In `array[index]`, the uniform array and the extension of the 32-bit index, if both are still at hand.
std::optional<std::pair<ValueId, const ir::Instruction*>> AccessChecks::as_indexed_array() const {
  const ir::Instruction& sum = plan_.definitions[address_];
  for (size_t side = 0; sum.op == Op::kAdd && side < 2; ++side) {
    const ValueId array = sum.operands[side];
    const ir::Instruction* index = &plan_.definitions[sum.operands[1 - side]];
    const auto shift = index->op == Op::kShiftLeft ? plan_.definitions.constant(index->operands[1]) : 0;
    if (shift != static_cast<uint64_t>(std::countr_zero(bytes_))) continue;
    if (index->op == Op::kShiftLeft) index = &plan_.definitions[index->operands[0]];
    const bool extends = index->op == Op::kSignExtend || index->op == Op::kZeroExtend;
    if (extends && plan_.kernel.types[index->operands[0]] == ir::Type::k32 && values_.is_at_hand(index->operands[0]) &&
        values_.shape(array).is_uniform() && values_.is_at_hand(array)) {
      return std::pair(array, index);
    }
  }
  return std::nullopt;
}

// The engine keeps limits so low that 32 bits hold an index, and half as many registers a vector of them.
Scattered AccessChecks::checked_lanes() {
  const Bounds within = bounds(extent_);
  if (!abi::has_wide_addresses(space())) return {within.storage, checked_offsets(within)};
  const unsigned shift = std::countr_zero(bytes_);
  const auto array = as_indexed_array();
  if (!array) {
    Value* offsets = checked_offsets(within);
    return {within.storage, e_.CreateTrunc(e_.CreateLShr(offsets, shift), Emitter::vector_type(e_.getInt32Ty())),
            bytes_};
  }
  // With the array no further than kMostIndices from the start, a sum that wraps is beyond any limit.
  Value* distance = e_.CreateAdd(e_.CreateSub(values_.lane(array->first, 0), within.start), e_.getInt64(least_));
  require(is_within(e_.CreateAdd(distance, e_.getInt64(kMostIndices << shift)), e_.getInt64(2 * kMostIndices)));
  Value* own = values_.vector(array->second->operands[0]);
  Value* indices = e_.CreateAdd(own, e_.splat(e_.CreateTrunc(e_.CreateAShr(distance, shift), e_.getInt32Ty())));
  Value* bad = e_.CreateICmpUGE(indices, e_.splat(e_.CreateTrunc(within.limit, e_.getInt32Ty())));
  if (array->second->op == Op::kZeroExtend) bad = e_.CreateOr(bad, e_.CreateIsNeg(own));
  require(e_.CreateIsNull(e_.active_where(bad)));
  return {e_.at(within.storage, -least_), indices, bytes_};
}

void AccessChecks::check_local() {
  const Bounds within = bounds(bytes_);
  if (!values_.shape(address_).is_uniform()) {
    checked_offsets(within);
  } else if (!is_always_good()) {
    require(is_within(values_.lane(address_, 0), within.limit));
  }
}

}  // namespace gridlock::codegen
