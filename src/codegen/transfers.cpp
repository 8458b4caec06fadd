#include "codegen/transfers.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>

#include "codegen/rows.h"
#include "support/numbers.h"

namespace gridlock::codegen {
namespace {

constexpr llvm::Align kUnaligned = llvm::Align::Constant<1>();
// Lanes are moved as one vector, and shuffled, if it is at most this many times as long as their data.
constexpr int64_t kMostSparse = 4;
constexpr int64_t kLongestWindow = 256;
constexpr size_t kLongestStore = 128;  // bytes
constexpr unsigned kFewLanes = 10;

// A stretch of memory that holds the data of some neighbouring lanes.
struct Window {
  unsigned first_lane;
  unsigned lanes;
  int64_t start;                    // in bytes from the first lane's address
  unsigned length;                  // in elements
  llvm::SmallVector<int> position;  // of each lane's first element
};

// Covers the warp with as few windows as possible, or with none if its lanes are too far apart.
std::vector<Window> find_windows(const Pattern& pattern, Elements elements) {
  for (unsigned lanes = pattern.group(); lanes >= analysis::Shape::kSmallestGroup; lanes /= 2) {
    std::vector<Window> windows;
    for (unsigned first = 0; first < kWarpSize; first += lanes) {
      const auto offsets = std::span(pattern.offsets).subspan(first, lanes);
      const auto [least, greatest] = extremes(offsets);
      const int64_t length = (greatest - least) / elements.bytes() + elements.count;
      if (length > std::min(kLongestWindow, kMostSparse * lanes * elements.count)) break;
      Window& window = windows.emplace_back(first, lanes, least - offsets[0], length);
      for (const int64_t offset : offsets) window.position.push_back((offset - least) / elements.bytes());
    }
    if (windows.size() * lanes == kWarpSize) return windows;
  }
  return {};
}

Value* start_of(Emitter& e, const Pattern& pattern, const Window& window) {
  return e.at(pattern.pointer(e, window.first_lane), window.start);
}

// Each lane's distance from the first group's pointer.
Value* offsets_of(Emitter& e, const Pattern& pattern) {
  const auto [least, greatest] = extremes(pattern.offsets);
  const bool narrow = pattern.pointers.size() == 1 && llvm::isInt<32>(least) && llvm::isInt<32>(greatest);
  if (narrow) return e.numbers(e.getInt32Ty(), pattern.offsets);
  Parts distances;
  for (Value* pointer : pattern.pointers) {
    distances.push_back(e.splat(e.CreatePtrDiff(e.getInt8Ty(), pointer, pattern.pointers[0]), pattern.group()));
  }
  return e.CreateAdd(e.concatenate(distances), e.numbers(e.getInt64Ty(), pattern.offsets));
}

// For each element of the window, its index in the lanes' vectors joined end to end; -1 for a gap.
// Empty if two lanes write one place.
llvm::SmallVector<int> sources_of(const Window& window, unsigned count) {
  llvm::SmallVector<int> sources(window.length, -1);
  for (unsigned lane = 0; lane < window.lanes; ++lane) {
    for (unsigned element = 0; element < count; ++element) {
      const int source = element * kWarpSize + window.first_lane + lane;
      if (std::exchange(sources[window.position[lane] + element], source) != -1) return {};
    }
  }
  return sources;
}

// LLVM would shuffle a mask bit by bit, so each element tests its lane's bit instead.
Value* enabled_elements(Emitter& e, std::span<const int> sources, Value* mask) {
  const auto apart = [](int source, int next) { return next != source + 1; };
  if (sources[0] >= 0 && sources[0] % kWarpSize + sources.size() <= kWarpSize &&
      std::ranges::adjacent_find(sources, apart) == sources.end())
    return e.slice(e.to_lanes(mask), sources[0] % kWarpSize, sources.size());
  std::vector<int64_t> bits;
  for (const int source : sources) bits.push_back(source < 0 ? 0 : static_cast<int32_t>(1U << source % kWarpSize));
  return e.CreateIsNotNull(e.CreateAnd(e.splat(mask, sources.size()), e.numbers(e.getInt32Ty(), bits)));
}

void store_windows(Emitter& e, const Pattern& pattern, const std::vector<Window>& windows, const Parts& values,
                   Value* mask) {
  Value* joined = e.concatenate(values);
  const size_t bytes = joined->getType()->getScalarSizeInBits() / 8;
  for (const Window& window : windows) {
    llvm::SmallVector<int> sources = sources_of(window, values.size());
    // LLVM takes the mask of a vector of an odd length apart, too.
    const size_t piece = std::min(std::bit_ceil(sources.size()), kLongestStore / bytes);
    sources.resize(round_up(sources.size(), piece), -1);
    for (size_t first = 0; first < sources.size(); first += piece) {
      const llvm::ArrayRef<int> own = llvm::ArrayRef(sources).slice(first, piece);
      Value* enabled = enabled_elements(e, {own.data(), piece}, mask);
      Value* data = e.CreateShuffleVector(joined, own);
      Value* start = e.at(start_of(e, pattern, window), first * bytes);
      if (auto* known = llvm::dyn_cast<llvm::Constant>(enabled); known != nullptr && known->isAllOnesValue()) {
        e.CreateAlignedStore(data, start, kUnaligned);
      } else {
        e.CreateMaskedStore(data, start, kUnaligned, enabled);
      }
    }
  }
}

// Scratch memory in which each lane's elements follow those of the lane before.
Pattern packed(Emitter& e, Elements elements) {
  constexpr size_t kFirstFreeRow = 2;
  Pattern pattern{{e.context_row(kFirstFreeRow)}};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) pattern.offsets[lane] = lane * elements.count * elements.bytes();
  return pattern;
}

bool are_adjacent(Elements elements) { return elements.count > 1 && elements.stride == elements.bytes(); }

// One move for all of a lane's elements, and shuffles after, are far quicker than a gather for each.
void copy_lanes(Emitter& e, Scattered lanes, Elements elements, bool to_scratch) {
  // Inactive lanes repeat an active one's load, which spares the loop a branch that cannot be predicted.
  Value* indices = lanes.indices;
  if (to_scratch && !e.all_active()) {
    Value* first = e.CreateExtractElement(indices, e.first_lane(e.active));
    indices = e.CreateSelect(e.to_lanes(e.active), indices, e.splat(first));
  }
  Value* row = e.context_row(1);
  e.CreateAlignedStore(indices, row, kUnaligned);
  llvm::Type* index = indices->getType()->getScalarType();
  llvm::Type* whole = Emitter::vector_type(elements.type, elements.count);
  e.for_each_lane(to_scratch ? e.getInt32(kAllLanes) : e.active, [&](Value* lane) {
    Value* in_memory = lanes.pointer(e, e.CreateLoad(index, e.element(row, index, lane)));
    Value* in_scratch =
        e.element(packed(e, elements).pointers[0], llvm::ArrayType::get(elements.type, elements.count), lane);
    Value* data = e.CreateAlignedLoad(whole, to_scratch ? in_memory : in_scratch, kUnaligned);
    e.CreateAlignedStore(data, to_scratch ? in_scratch : in_memory, kUnaligned);
  });
}

Value* gather_by_instruction(Emitter& e, Scattered lanes, llvm::Type* element) {
  Value* mask = e.to_lanes(e.active);
  if (!element->isIntegerTy(32) || !lanes.indices->getType()->isIntOrIntVectorTy(32) || lanes.scale > 8) {
    llvm::Type* vector = Emitter::vector_type(element);
    return e.CreateMaskedGather(vector, lanes.pointer(e, lanes.indices), kUnaligned, mask,
                                llvm::Constant::getNullValue(vector));
  }
  // LLVM's own would widen the indices, and take four instructions.
  constexpr unsigned kHalf = 16;
  Parts halves;
  for (const unsigned first : {0U, kHalf}) {
    halves.push_back(e.CreateIntrinsic(
        llvm::Intrinsic::x86_avx512_mask_gather_dpi_512,
        {llvm::Constant::getNullValue(Emitter::vector_type(element, kHalf)), lanes.base,
         e.slice(lanes.indices, first, kHalf), e.slice(mask, first, kHalf), e.getInt32(lanes.scale)}));
  }
  return e.concatenate(halves);
}

// For constant offsets, the quickest gather and the longest code: each lane is loaded straight into the registers.
bool can_unroll(Emitter& e, Elements elements) {
  const bool fits = elements.count == 1 || (are_adjacent(elements) && std::has_single_bit(elements.count) &&
                                            elements.count * elements.bytes() <= 16);
  return fits && e.unrolled_gathers_left-- > 0;
}

Parts load_each_lane(Emitter& e, Elements elements, const Pattern& pattern) {
  if (elements.count == 1) {
    Value* vector = llvm::PoisonValue::get(Emitter::vector_type(elements.type));
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      vector =
          e.CreateInsertElement(vector, e.CreateAlignedLoad(elements.type, pattern.pointer(e, lane), kUnaligned), lane);
    }
    return {vector};
  }
  llvm::SmallVector<Value*, kWarpSize> pieces;
  llvm::Type* whole = Emitter::vector_type(elements.type, elements.count);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    pieces.push_back(e.CreateAlignedLoad(whole, pattern.pointer(e, lane), kUnaligned));
  Value* joined = e.concatenate(pieces);
  Parts results;
  for (unsigned index = 0; index < elements.count; ++index) {
    results.push_back(e.CreateShuffleVector(joined, llvm::createStrideMask(index, elements.count, kWarpSize)));
  }
  return results;
}

// Blends each lane into a register, since a vector load would wait for scalar stores to reach the cache.
Value* gather_few(Emitter& e, Scattered lanes, llvm::Type* element) {
  llvm::Type* vector = Emitter::vector_type(element);
  llvm::Type* index = lanes.indices->getType()->getScalarType();
  Value* result = e.variable(vector);
  e.CreateStore(llvm::Constant::getNullValue(vector), result);
  e.CreateAlignedStore(lanes.indices, e.context_row(1), kUnaligned);
  e.for_each_lane(e.active, [&](Value* lane) {
    Value* pointer = lanes.pointer(e, e.CreateLoad(index, e.element(e.context_row(1), index, lane)));
    Value* own = e.to_lanes(e.CreateShl(e.getInt32(1), e.CreateTrunc(lane, e.getInt32Ty())));
    e.CreateStore(
        e.CreateSelect(own, e.splat(e.CreateAlignedLoad(element, pointer, kUnaligned)), e.CreateLoad(vector, result)),
        result);
  });
  return e.CreateLoad(vector, result);
}

Parts gather_all(Emitter& e, Scattered lanes, Elements elements) {
  if (are_adjacent(elements)) {
    copy_lanes(e, lanes, elements, true);
    return load_pattern(e, packed(e, elements), elements);
  }
  Parts results;
  for (unsigned index = 0; index < elements.count; ++index, lanes.base = e.at(lanes.base, elements.stride)) {
    if (e.unit.gathers(elements.bytes())) {
      results.push_back(gather_by_instruction(e, lanes, elements.type));
    } else {
      const Elements one{elements.type, 1, elements.stride};
      copy_lanes(e, lanes, one, true);
      results.push_back(load_pattern(e, packed(e, one), one)[0]);
    }
  }
  return results;
}

// A gather costs the same for one lane as for all, and searches and traversals keep few of them busy.
Parts gather_active(Emitter& e, Scattered lanes, Elements elements) {
  if (e.all_active() || elements.count > 1) return gather_all(e, lanes, elements);
  BasicBlock* few = e.new_block();
  BasicBlock* many = e.new_block();
  e.CreateCondBr(e.CreateICmpULE(e.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, e.active), e.getInt32(kFewLanes)), few,
                 many);
  e.SetInsertPoint(few);
  const Parts one_by_one{gather_few(e, lanes, elements.type)};
  few = e.GetInsertBlock();
  e.SetInsertPoint(many);
  return join_paths(e, few, {one_by_one}, {gather_all(e, lanes, elements)})[0];
}

// Scatter instructions are no quicker than this loop.
void scatter_active(Emitter& e, Scattered lanes, Elements elements, const Parts& values) {
  const Elements together{elements.type, are_adjacent(elements) ? elements.count : 1, elements.stride};
  for (unsigned index = 0; index < elements.count;
       index += together.count, lanes.base = e.at(lanes.base, elements.stride)) {
    const Pattern scratch = packed(e, together);
    store_windows(e, scratch, find_windows(scratch, together), {&values[index], &values[index] + together.count},
                  e.getInt32(kAllLanes));
    copy_lanes(e, lanes, together, false);
  }
}

}  // namespace

Pattern Pattern::moved(Emitter& e, int64_t bytes) const {
  Pattern other = *this;
  for (Value*& pointer : other.pointers) pointer = bytes == 0 ? pointer : e.at(pointer, bytes);
  return other;
}

int64_t Pattern::spacing() const {
  PerLane<int64_t> sorted = offsets;
  int64_t least = INT64_MAX;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (lane % group() == 0) std::ranges::sort(std::span(sorted).subspan(lane, group()));
    if (lane % group() != 0) least = std::min(least, sorted[lane] - sorted[lane - 1]);
  }
  return least;
}

Parts gather(Emitter& e, Scattered lanes, Elements elements) {
  if (!Rows::are_worth_a_test(e, lanes, elements)) return gather_active(e, lanes, elements);
  BasicBlock* apart = e.new_block();
  const Parts rows{Rows(e, lanes, elements, apart).load()};
  BasicBlock* together = e.GetInsertBlock();
  e.SetInsertPoint(apart);
  return join_paths(e, together, {rows}, {gather_active(e, lanes, elements)})[0];
}

void scatter(Emitter& e, Scattered lanes, Elements elements, const Parts& values) {
  if (!Rows::are_worth_a_test(e, lanes, elements)) return scatter_active(e, lanes, elements, values);
  BasicBlock* apart = e.new_block();
  Rows(e, lanes, elements, apart).store(values[0]);
  BasicBlock* together = e.GetInsertBlock();
  e.SetInsertPoint(apart);
  scatter_active(e, lanes, elements, values);
  join_paths(e, together, {}, {});
}

Parts load_pattern(Emitter& e, const Pattern& pattern, Elements elements) {
  const std::vector<Window> windows = find_windows(pattern, elements);
  if (windows.empty() && can_unroll(e, elements)) return load_each_lane(e, elements, pattern);
  if (windows.empty()) return gather(e, {pattern.pointers[0], offsets_of(e, pattern)}, elements);
  std::vector<Parts> pieces(elements.count);
  for (const Window& window : windows) {
    llvm::Type* type = Emitter::vector_type(elements.type, window.length);
    Value* data = e.CreateAlignedLoad(type, start_of(e, pattern, window), kUnaligned);
    llvm::SmallVector<int> positions = window.position;
    for (Parts& element : pieces) {
      element.push_back(e.CreateShuffleVector(data, positions));
      for (int& position : positions) ++position;
    }
  }
  Parts results;
  for (const Parts& element : pieces) results.push_back(e.concatenate(element));
  return results;
}

void store_pattern(Emitter& e, const Pattern& pattern, Elements elements, const Parts& values) {
  const std::vector<Window> windows = find_windows(pattern, elements);
  const auto overlaps = [&](const Window& window) { return sources_of(window, elements.count).empty(); };
  const auto has_gaps = [&](const Window& window) { return window.length > window.lanes * elements.count; };
  const auto lane_by_lane = [&] { scatter(e, {pattern.pointers[0], offsets_of(e, pattern)}, elements, values); };
  const bool masks = e.unit.masks_stores(elements.bytes());
  const bool dense = std::ranges::none_of(windows, has_gaps);
  if (windows.empty() || std::ranges::any_of(windows, overlaps) || (!dense && !masks)) return lane_by_lane();
  if (!dense || e.all_active()) return store_windows(e, pattern, windows, values, e.active);

  // A masked store is slow to issue or to read back on many CPUs, and most warps are whole.
  BasicBlock* whole = e.new_block();
  BasicBlock* partial = e.new_block();
  BasicBlock* done = e.new_block();
  e.CreateCondBr(e.CreateICmpEQ(e.active, e.getInt32(kAllLanes)), whole, partial,
                 llvm::MDBuilder(e.getContext()).createBranchWeights(3, 1));
  e.SetInsertPoint(whole);
  store_windows(e, pattern, windows, values, e.getInt32(kAllLanes));
  e.CreateBr(done);
  e.SetInsertPoint(partial);
  if (masks) {
    store_windows(e, pattern, windows, values, e.active);
  } else {
    lane_by_lane();
  }
  e.CreateBr(done);
  e.SetInsertPoint(done);
}

}  // namespace gridlock::codegen
