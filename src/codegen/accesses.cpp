#include "codegen/accesses.h"

#include <numeric>

#include "codegen/arithmetic.h"
#include "codegen/local_memory.h"
#include "codegen/transfers.h"

namespace gridlock::codegen {
namespace {

using abi::Space;
using analysis::Shape;
using ir::Op;
using ir::ValueId;

// The widest stretch of memory that one inline check covers.
constexpr int64_t kWidestSpan = int64_t{1} << 30;
// No Bounds has a higher limit.
constexpr uint64_t kMostIndices = uint64_t{1} << 30;

class AccessEmitter {
 public:
  AccessEmitter(Emitter& emitter, Values& values, const analysis::Plan& plan, const Run& run, abi::Site& site)
      : e_(emitter),
        values_(values),
        plan_(plan),
        run_(run),
        access_(*run.leader),
        site_(site),
        address_(access_.operands[0]),
        data_(accessed_values(access_)),
        elements_{values.type(data_[0]), site.elements, site.element_bytes},
        bytes_(site.bytes()),
        least_(std::ranges::min(run.members, {}, &Run::Member::offset).offset),
        extent_(std::ranges::max(run.members, {}, &Run::Member::offset).offset - least_ + bytes_) {}

  void emit(bool by_engine) {
    const std::vector<Parts> results = by_engine || !has_short_cut() ? through_engine() : with_short_cut();
    size_t index = 0;
    for (const Run::Member& member : run_.members) {
      for (const ValueId result : member.access->results) values_.define(result, results[index++]);
    }
  }

 private:
  // As abi::Bounds has them, but in the width of the address.
  struct Bounds {
    Value* start;
    Value* limit;
    Value* storage;
  };

  [[nodiscard]] Space space() const { return access_.access.space; }

  // Only global memory is shared between CPU threads, and needs the engine's atomics and fences.
  [[nodiscard]] bool has_short_cut() const {
    if (access_.op == Op::kAtomic) return space() == Space::kShared && site_.elements == 1 && plain_update();
    if (abi::has_wide_addresses(space())) return access_.access.order == abi::Order::kWeak;
    if (space() == Space::kLocal) return site_.element_bytes >= abi::kLocalWord || bytes_ <= abi::kLocalWord;
    return space() == Space::kShared || access_.op == Op::kLoad;
  }

  // The operation that an atomic access applies, if the IR has it.
  [[nodiscard]] std::optional<Op> plain_update() const {
    constexpr Op kUpdates[] = {Op::kAdd,         Op::kMinSigned, Op::kMinUnsigned, Op::kMaxSigned,
                               Op::kMaxUnsigned, Op::kAnd,       Op::kOr,          Op::kXor};
    const auto index = static_cast<size_t>(access_.access.atomic);
    return index < std::size(kUpdates) ? std::optional(kUpdates[index]) : std::nullopt;
  }

  std::vector<Parts> through_engine() {
    std::vector<Parts> results;
    for (const Run::Member& member : run_.members) {
      Value* address = values_.vector(address_);
      if (member.offset != 0) address = e_.CreateAdd(address, Emitter::number(address, member.offset));
      std::ranges::move(values_.ask_engine(*member.access, address), std::back_inserter(results));
    }
    return results;
  }

  std::vector<Parts> short_cut() {
    if (access_.op == Op::kAtomic) return update_shared();
    if (space() == Space::kLocal) return in_local_memory();
    return follows_pattern() ? by_pattern() : by_lane();
  }

  std::vector<Parts> with_short_cut() {
    std::vector<Parts> results;
    values_.aside([&] { results = short_cut(); });
    if (doubtful_ == nullptr) return results;

    BasicBlock* quick = e_.GetInsertBlock();
    e_.SetInsertPoint(doubtful_);
    std::vector<Parts> judged;
    values_.aside([&] { judged = through_engine(); });
    return join_paths(e_, quick, results, judged);
  }

  void require(Value* condition) {
    if (condition == e_.getTrue()) return;
    if (doubtful_ == nullptr) doubtful_ = e_.new_block("doubtful");
    e_.expect(condition, doubtful_);
  }

  // Comes between the last check and the access.
  void tell_observers() {
    if (!e_.observed || space() == Space::kParam) return;
    const size_t rows = access_.op == Op::kStore ? access_.operands.size() : 1;
    for (size_t row = 0; row < rows; ++row) e_.store_row(e_.context_row(row), values_.vector(access_.operands[row]));
    e_.tell_observers(plan_.sites.of(access_));
  }

  // Where `span` bytes may start.
  Bounds bounds(uint32_t span) {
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

  [[nodiscard]] std::pair<uint32_t, uint32_t> fixed_extent() const {
    const ir::Kernel& kernel = plan_.kernel;
    if (space() == Space::kShared) return {kernel.shared_begin, kernel.shared_end};
    return {0, space() == Space::kLocal ? kernel.local_bytes : kernel.parameter_bytes};
  }

  [[nodiscard]] bool is_always_good() const {
    if (abi::has_wide_addresses(space()) || !values_.shape(address_).is_affine()) return false;
    const analysis::Range range = plan_.divergence.range(address_);
    const auto [begin, end] = fixed_extent();
    return static_cast<int64_t>(range.low) + least_ >= begin && range.high + least_ + extent_ <= end &&
           alignment_bits(values_.shape(address_)) >= static_cast<unsigned>(std::countr_zero(bytes_));
  }

  // A misaligned offset becomes a huge index.
  Value* to_index(Value* offset) {
    Value* turn = Emitter::number(offset, std::countr_zero(bytes_));
    return e_.CreateIntrinsic(llvm::Intrinsic::fshr, {offset->getType()}, {offset, offset, turn});
  }

  Value* is_within(Value* offset, Value* limit) {
    return e_.CreateICmpULT(to_index(offset), offset->getType()->isVectorTy() ? e_.splat(limit) : limit);
  }

  // Each lane's distance from `storage`, checked in the active lanes.
  Value* checked_offsets(const Bounds& within) {
    Value* offsets = e_.CreateSub(values_.vector(address_), e_.splat(within.start));
    if (is_always_good()) return offsets;
    Value* lowest = e_.CreateAdd(offsets, Emitter::number(offsets, least_));
    require(e_.CreateIsNull(e_.active_where(e_.CreateNot(is_within(lowest, within.limit)))));
    return offsets;
  }

  [[nodiscard]] bool follows_pattern() const {
    const Shape& shape = values_.shape(address_);
    const auto is_regular = [&](int64_t offset) { return offset % bytes_ == 0 && std::abs(offset) < kWidestSpan; };
    if (shape.kind == Shape::Kind::kVarying || !std::ranges::all_of(shape.offsets, is_regular)) return false;
    // Lanes that are switched off along a diagonal or a column often lie far outside the array.
    const auto [least, greatest] = extremes(shape.offsets);
    const bool scalars = access_.op == Op::kLoad && values_.shape(data_[0]).is_affine();
    return e_.all_active() || scalars || is_always_good() || greatest - least + extent_ <= abi::kSharedPadding;
  }

  Pattern checked_pattern() {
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
  void excuse_inactive_lanes(Value* all_good) {
    BasicBlock* closer_look = e_.new_block();
    e_.expect(all_good, closer_look);
    BasicBlock* good = e_.GetInsertBlock();
    e_.SetInsertPoint(closer_look);
    values_.aside([&] { checked_offsets(bounds(extent_)); });
    e_.CreateBr(good);
    e_.SetInsertPoint(good);
  }

  Parts stored_vectors(const ir::Instruction& store) {
    Parts vectors;
    for (const ValueId value : accessed_values(store)) vectors.push_back(values_.vector(value));
    return vectors;
  }

  // Calls `load` or `store` for each stretch of members that follow each other in memory and are at most `widest`
  // bytes long, with its offset. Returns the results in program order.
  std::vector<Parts> move_stretches(int64_t widest, llvm::function_ref<Parts(int64_t, Elements)> load,
                                    llvm::function_ref<void(int64_t, Elements, const Parts&)> store) {
    std::vector<size_t> order(run_.members.size());
    std::iota(order.begin(), order.end(), 0);
    const auto offset = [&](size_t member) { return run_.members[member].offset; };
    std::ranges::sort(order, {}, offset);
    std::vector<Parts> results(access_.results.size() * order.size());
    for (size_t first = 0, end = 0; first < order.size(); first = end) {
      const auto fits = [&](int64_t at) {
        return offset(order[end]) == offset(order[first]) + at && at + bytes_ <= widest;
      };
      for (++end; end < order.size() && fits((end - first) * bytes_);) ++end;
      const Elements stretch{elements_.type, static_cast<unsigned>(elements_.count * (end - first)), elements_.stride};
      if (access_.op == Op::kStore) {
        Parts vectors;
        for (size_t at = first; at < end; ++at) vectors.append(stored_vectors(*run_.members[order[at]].access));
        store(offset(order[first]), stretch, vectors);
        continue;
      }
      const Parts vectors = load(offset(order[first]), stretch);
      for (size_t index = 0; index < vectors.size(); ++index) {
        results[order[first + index / elements_.count] * elements_.count + index % elements_.count] = {vectors[index]};
      }
    }
    return results;
  }

  static std::vector<Parts> as_results(const Parts& vectors) {
    std::vector<Parts> results;
    for (Value* vector : vectors) results.push_back({vector});
    return results;
  }

  std::vector<Parts> by_pattern() {
    const Pattern pattern = checked_pattern();
    tell_observers();
    const bool scalars =
        access_.op == Op::kStore ? values_.shape(address_).is_uniform() : values_.shape(data_[0]).is_affine();
    if (scalars) return move_scalars(pattern);
    return move_stretches(
        pattern.spacing(),
        [&](int64_t offset, Elements stretch) { return load_pattern(e_, pattern.moved(e_, offset), stretch); },
        [&](int64_t offset, Elements stretch, const Parts& vectors) {
          store_pattern(e_, pattern.moved(e_, offset), stretch, vectors);
        });
  }

  std::vector<Parts> move_scalars(const Pattern& pattern) {
    std::vector<Parts> results;
    for (const auto& [access, start] : run_.members) {
      int64_t offset = start;
      for (const ValueId value : accessed_values(*access)) {
        const auto pointer = [&](unsigned lane) { return e_.at(pattern.pointer(e_, lane), offset); };
        if (access->op == Op::kStore) {
          e_.CreateStore(values_.scalar(value), pointer(0));
        } else {
          Parts& bases = results.emplace_back();
          for (unsigned first = 0; first < kWarpSize; first += values_.shape(value).group) {
            bases.push_back(e_.CreateAlignedLoad(elements_.type, pointer(first), llvm::Align(1)));
          }
        }
        offset += site_.element_bytes;
      }
    }
    return results;
  }

  // In `array[index]`, the uniform array and the extension of the 32-bit index, if both are still at hand.
  [[nodiscard]] std::optional<std::pair<ValueId, const ir::Instruction*>> as_indexed_array() const {
    const ir::Instruction& sum = plan_.definitions[address_];
    for (size_t side = 0; sum.op == Op::kAdd && side < 2; ++side) {
      const ValueId array = sum.operands[side];
      const ir::Instruction* index = &plan_.definitions[sum.operands[1 - side]];
      const auto shift = index->op == Op::kShiftLeft ? plan_.definitions.constant(index->operands[1]) : 0;
      if (shift != static_cast<uint64_t>(std::countr_zero(bytes_))) continue;
      if (index->op == Op::kShiftLeft) index = &plan_.definitions[index->operands[0]];
      const bool extends = index->op == Op::kSignExtend || index->op == Op::kZeroExtend;
      if (extends && plan_.kernel.types[index->operands[0]] == ir::Type::k32 &&
          values_.is_at_hand(index->operands[0]) && values_.shape(array).is_uniform() && values_.is_at_hand(array)) {
        return std::pair(array, index);
      }
    }
    return std::nullopt;
  }

  // The engine keeps limits so low that 32 bits hold an index, and half as many registers a vector of them.
  Scattered checked_lanes(const Bounds& within) {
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

  std::vector<Parts> by_lane() {
    if (access_.op == Op::kLoad && values_.shape(data_[0]).is_affine()) return through_engine();
    const Bounds within = bounds(extent_);
    const Scattered lanes = checked_lanes(within);
    tell_observers();
    return move_stretches(
        kWidestSpan, [&](int64_t offset, Elements stretch) { return gather(e_, lanes.moved(e_, offset), stretch); },
        [&](int64_t offset, Elements stretch, const Parts& vectors) {
          scatter(e_, lanes.moved(e_, offset), stretch, vectors);
        });
  }

  std::vector<Parts> update_shared() {
    const Bounds within = bounds(bytes_);
    Value* offsets = checked_offsets(within);
    tell_observers();
    return {{e_.map_lanes({offsets, values_.vector(access_.operands[1])}, elements_.type, [&](auto lane) {
      Value* pointer = e_.CreatePtrAdd(within.storage, lane[0]);
      Value* old = e_.CreateLoad(elements_.type, pointer);
      e_.CreateStore(emit_arithmetic(e_, {.op = *plain_update()}, {old, lane[1]}, elements_.type), pointer);
      return old;
    })}};
  }

  std::vector<Parts> in_local_memory() {
    const Bounds within = bounds(bytes_);
    const bool uniform = values_.shape(address_).is_uniform();
    if (!uniform) checked_offsets(within);
    if (uniform && !is_always_good()) require(is_within(values_.lane(address_, 0), within.limit));
    tell_observers();
    LocalMemory memory(e_, plan_.kernel.local_bytes, uniform ? values_.lane(address_, 0) : values_.vector(address_));
    if (access_.op == Op::kLoad) return as_results(memory.load(elements_));
    memory.store(stored_vectors(access_));
    return {};
  }

  Emitter& e_;
  Values& values_;
  const analysis::Plan& plan_;
  const Run& run_;
  const ir::Instruction& access_;  // its leader
  abi::Site& site_;
  ValueId address_;
  std::span<const ValueId> data_;
  Elements elements_;
  uint32_t bytes_;                  // of one lane
  int64_t least_;                   // the run's lowest offset
  int64_t extent_;                  // from there to its end
  BasicBlock* doubtful_ = nullptr;  // where the engine takes over
};

}  // namespace

bool can_join_a_run(const ir::Instruction& access) {
  return access.access.space != Space::kLocal && access.access.space != Space::kParam;
}

void emit_accesses(Emitter& emitter, Values& values, const analysis::Plan& plan, const Run& run, abi::Site& site,
                   bool by_engine) {
  AccessEmitter(emitter, values, plan, run, site).emit(by_engine);
}

}  // namespace gridlock::codegen
