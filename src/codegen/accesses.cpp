#include "codegen/accesses.h"

#include "codegen/arithmetic.h"
#include "codegen/transfers.h"

namespace gridlock::codegen {
namespace {

using abi::Space;
using analysis::Shape;
using ir::Op;
using ir::ValueId;

// The widest stretch of memory that one inline check covers.
constexpr int64_t kWidestSpan = int64_t{1} << 30;

class AccessEmitter {
 public:
  AccessEmitter(Emitter& emitter, Values& values, const analysis::Plan& plan, const ir::Instruction& access,
                abi::Site& site)
      : e_(emitter),
        values_(values),
        plan_(plan),
        access_(access),
        site_(site),
        address_(access.operands[0]),
        data_(accessed_values(access)),
        elements_{values.type(data_[0]), site.elements, site.element_bytes},
        bytes_(site.elements * site.element_bytes) {}

  void emit(bool by_engine) {
    std::vector<Parts> results = by_engine || !has_short_cut() ? values_.ask_engine(access_) : with_short_cut();
    for (size_t index = 0; index < results.size(); ++index) values_.define(access_.results[index], results[index]);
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
    if (space() == Space::kLocal) return site_.element_bytes >= abi::kLocalWord;
    return space() == Space::kShared || access_.op == Op::kLoad;
  }

  // The operation that an atomic access applies, if the IR has it.
  [[nodiscard]] std::optional<Op> plain_update() const {
    constexpr Op kUpdates[] = {Op::kAdd,         Op::kMinSigned, Op::kMinUnsigned, Op::kMaxSigned,
                               Op::kMaxUnsigned, Op::kAnd,       Op::kOr,          Op::kXor};
    const auto index = static_cast<size_t>(access_.access.atomic);
    return index < std::size(kUpdates) ? std::optional(kUpdates[index]) : std::nullopt;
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
    values_.aside([&] { judged = values_.ask_engine(access_); });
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
    return range.low >= begin && range.high + bytes_ <= end &&
           alignment_bits(values_.shape(address_)) >= static_cast<unsigned>(std::countr_zero(bytes_));
  }

  Value* is_within(Value* offset, Value* limit) {
    Value* turn = Emitter::number(offset, std::countr_zero(bytes_));
    Value* index = e_.CreateIntrinsic(llvm::Intrinsic::fshr, {offset->getType()}, {offset, offset, turn});
    return e_.CreateICmpULT(index, offset->getType()->isVectorTy() ? e_.splat(limit) : limit);
  }

  // Each lane's distance from `storage`, checked in the active lanes.
  Value* checked_offsets(const Bounds& within) {
    Value* offsets = e_.CreateSub(values_.vector(address_), e_.splat(within.start));
    if (!is_always_good()) require(e_.CreateIsNull(e_.active_where(e_.CreateNot(is_within(offsets, within.limit)))));
    return offsets;
  }

  [[nodiscard]] bool follows_pattern() const {
    const Shape& shape = values_.shape(address_);
    return shape.kind != Shape::Kind::kVarying && std::ranges::all_of(shape.offsets, [&](int64_t offset) {
             return offset % bytes_ == 0 && offset > -kWidestSpan && offset < kWidestSpan;
           });
  }

  Pattern checked_pattern() {
    const Shape& shape = values_.shape(address_);
    const auto group_extremes = [&](unsigned first) {
      return extremes(std::span(shape.offsets).subspan(first, shape.group));
    };
    int64_t span = 0;
    for (unsigned first = 0; first < kWarpSize; first += shape.group) {
      span = std::max(span, group_extremes(first).second - group_extremes(first).first + bytes_);
    }
    const Bounds within = bounds(span);
    Pattern pattern{.offsets = shape.offsets};
    Parts good{values_.did_not_wrap(address_)};
    for (unsigned first = 0; first < kWarpSize; first += shape.group) {
      Value* offset = e_.CreateSub(values_.lane(address_, first), within.start);
      good.push_back(
          is_within(e_.CreateAdd(offset, Emitter::number(offset, group_extremes(first).first)), within.limit));
      pattern.pointers.push_back(e_.CreatePtrAdd(within.storage, offset));
    }
    if (is_always_good()) return pattern;
    if (space() == Space::kShared && shape.groups() == 1 && span <= abi::kSharedPadding && !e_.all_active()) {
      excuse_inactive_lanes(good.back());
    } else {
      for (Value* condition : good) require(condition);
    }
    return pattern;
  }

  // `if (t >= step) x = tile[t - step]` strays only in lanes that are switched off, and only into the padding.
  void excuse_inactive_lanes(Value* all_good) {
    BasicBlock* closer_look = e_.new_block();
    e_.expect(all_good, closer_look);
    BasicBlock* good = e_.GetInsertBlock();
    e_.SetInsertPoint(closer_look);
    values_.aside([&] { checked_offsets(bounds(bytes_)); });
    e_.CreateBr(good);
    e_.SetInsertPoint(good);
  }

  Parts stored_vectors() {
    Parts vectors;
    for (const ValueId value : data_) vectors.push_back(values_.vector(value));
    return vectors;
  }

  static std::vector<Parts> as_results(const Parts& vectors) {
    std::vector<Parts> results;
    for (Value* vector : vectors) results.push_back({vector});
    return results;
  }

  std::vector<Parts> by_pattern() {
    const Pattern pattern = checked_pattern();
    tell_observers();
    const auto element = [&](unsigned lane, size_t index) {
      return e_.at(pattern.pointer(e_, lane), index * site_.element_bytes);
    };
    if (access_.op == Op::kStore) {
      if (!values_.shape(address_).is_uniform()) {
        store_pattern(e_, pattern, elements_, stored_vectors());
        return {};
      }
      for (size_t index = 0; index < data_.size(); ++index)
        e_.CreateStore(values_.scalar(data_[index]), element(0, index));
      return {};
    }
    const Shape& shape = values_.shape(data_[0]);
    if (!shape.is_affine()) return as_results(load_pattern(e_, pattern, elements_));
    std::vector<Parts> results(data_.size());
    for (size_t index = 0; index < data_.size(); ++index) {
      for (unsigned first = 0; first < kWarpSize; first += shape.group) {
        results[index].push_back(e_.CreateAlignedLoad(elements_.type, element(first, index), llvm::Align(1)));
      }
    }
    return results;
  }

  std::vector<Parts> by_lane() {
    if (access_.op == Op::kLoad && values_.shape(data_[0]).is_affine()) return values_.ask_engine(access_);
    const Bounds within = bounds(bytes_);
    Value* offsets = checked_offsets(within);
    tell_observers();
    if (access_.op == Op::kLoad) return as_results(gather(e_, within.storage, offsets, elements_));
    scatter(e_, within.storage, offsets, elements_, stored_vectors());
    return {};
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

  // A word of local memory is a whole vector when all lanes name the same address.
  std::vector<Parts> in_local_memory() {
    constexpr unsigned kRow = abi::kLocalWord * kWarpSize;
    const Elements words{e_.getInt32Ty(), bytes_ / abi::kLocalWord, kRow};
    const Bounds within = bounds(bytes_);
    Value* warp = e_.CreateZExt(e_.warp, e_.getInt64Ty());
    Value* base = e_.CreatePtrAdd(within.storage,
                                  e_.CreateMul(warp, e_.getInt64(uint64_t{plan_.kernel.local_bytes} * kWarpSize)));
    PerLane<int64_t> columns;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) columns[lane] = lane * abi::kLocalWord;
    Parts data = access_.op == Op::kStore ? to_words(stored_vectors()) : Parts();

    if (values_.shape(address_).is_uniform()) {
      Value* address = values_.lane(address_, 0);
      if (!is_always_good()) require(is_within(address, within.limit));
      tell_observers();
      base = e_.CreatePtrAdd(base, e_.CreateMul(address, e_.getInt32(kWarpSize)));
      for (unsigned word = 0; word < words.count; ++word) {
        const Pattern row{{e_.at(base, word * kRow)}, columns};
        const Elements one{words.type, 1, kRow};
        if (access_.op == Op::kStore) store_pattern(e_, row, one, {data[word]});
        if (access_.op == Op::kLoad) data.push_back(load_pattern(e_, row, one)[0]);
      }
    } else {
      Value* rows = checked_offsets(within);
      tell_observers();
      Value* offsets =
          e_.CreateAdd(e_.CreateMul(rows, Emitter::number(rows, kWarpSize)), e_.numbers(words.type, columns));
      if (access_.op == Op::kStore) scatter(e_, base, offsets, words, data);
      if (access_.op == Op::kLoad) data = gather(e_, base, offsets, words);
    }
    return access_.op == Op::kLoad ? as_results(from_words(data)) : std::vector<Parts>();
  }

  Parts to_words(const Parts& vectors) {
    if (site_.element_bytes == abi::kLocalWord) return vectors;
    llvm::Type* word = Emitter::vector_type(e_.getInt32Ty());
    Parts words;
    for (Value* vector : vectors)
      words.append({e_.CreateTrunc(vector, word), e_.CreateTrunc(e_.CreateLShr(vector, 32), word)});
    return words;
  }

  Parts from_words(const Parts& words) {
    if (site_.element_bytes == abi::kLocalWord) return words;
    llvm::Type* wide = Emitter::vector_type(e_.getInt64Ty());
    Parts vectors;
    for (size_t index = 0; index < words.size(); index += 2) {
      vectors.push_back(
          e_.CreateOr(e_.CreateZExt(words[index], wide), e_.CreateShl(e_.CreateZExt(words[index + 1], wide), 32)));
    }
    return vectors;
  }

  Emitter& e_;
  Values& values_;
  const analysis::Plan& plan_;
  const ir::Instruction& access_;
  abi::Site& site_;
  ValueId address_;
  std::span<const ValueId> data_;
  Elements elements_;
  uint32_t bytes_;                  // of one lane
  BasicBlock* doubtful_ = nullptr;  // where the engine takes over
};

}  // namespace

void emit_access(Emitter& emitter, Values& values, const analysis::Plan& plan, const ir::Instruction& access,
                 abi::Site& site, bool by_engine) {
  AccessEmitter(emitter, values, plan, access, site).emit(by_engine);
}

}  // namespace gridlock::codegen
