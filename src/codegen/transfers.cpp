#include "codegen/transfers.h"

#include <llvm/IR/MDBuilder.h>

namespace gridlock::codegen {
namespace {

constexpr llvm::Align kUnaligned = llvm::Align::Constant<1>();
// Lanes are moved as one vector, and shuffled, if it is at most this many times as long as their data.
constexpr int64_t kMostSparse = 4;
constexpr int64_t kLongestWindow = 128;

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

void store_windows(Emitter& e, const Pattern& pattern, const std::vector<Window>& windows, const Parts& values,
                   Value* mask) {
  Value* joined = e.concatenate(values);
  Value* lanes = e.to_lanes(mask);
  for (const Window& window : windows) {
    const llvm::SmallVector<int> sources = sources_of(window, values.size());
    llvm::SmallVector<int> owners;
    for (const int source : sources) owners.push_back(source < 0 ? kWarpSize : source % kWarpSize);
    Value* enabled = e.CreateShuffleVector(lanes, llvm::Constant::getNullValue(lanes->getType()), owners);
    Value* data = e.CreateShuffleVector(joined, sources);
    if (auto* known = llvm::dyn_cast<llvm::Constant>(enabled); known != nullptr && known->isAllOnesValue()) {
      e.CreateAlignedStore(data, start_of(e, pattern, window), kUnaligned);
    } else {
      e.CreateMaskedStore(data, start_of(e, pattern, window), kUnaligned, enabled);
    }
  }
}

}  // namespace

Parts gather(Emitter& e, Value* base, Value* offsets, Elements elements) {
  llvm::Type* vector = Emitter::vector_type(elements.type);
  Parts results;
  for (unsigned index = 0; index < elements.count; ++index) {
    Value* from = e.at(base, index * elements.stride);
    if (e.unit.gathers(elements.bytes())) {
      results.push_back(e.CreateMaskedGather(vector, e.CreatePtrAdd(from, offsets), kUnaligned, e.to_lanes(e.active),
                                             llvm::Constant::getNullValue(vector)));
    } else {
      results.push_back(e.map_lanes({offsets}, elements.type, [&](auto lane) {
        return e.CreateAlignedLoad(elements.type, e.CreatePtrAdd(from, lane[0]), kUnaligned);
      }));
    }
  }
  return results;
}

void scatter(Emitter& e, Value* base, Value* offsets, Elements elements, const Parts& values) {
  if (e.unit.gathers(elements.bytes())) {
    for (unsigned index = 0; index < elements.count; ++index) {
      Value* to = e.CreatePtrAdd(e.at(base, index * elements.stride), offsets);
      e.CreateMaskedScatter(values[index], to, kUnaligned, e.to_lanes(e.active));
    }
    return;
  }
  Parts vectors = values;
  vectors.push_back(offsets);
  e.map_lanes(vectors, nullptr, [&](auto lane) -> Value* {
    for (unsigned index = 0; index < elements.count; ++index) {
      e.CreateAlignedStore(lane[index], e.CreatePtrAdd(e.at(base, index * elements.stride), lane.back()), kUnaligned);
    }
    return nullptr;
  });
}

Parts load_pattern(Emitter& e, const Pattern& pattern, Elements elements) {
  const std::vector<Window> windows = find_windows(pattern, elements);
  if (windows.empty()) return gather(e, pattern.pointers[0], offsets_of(e, pattern), elements);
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
  const auto lane_by_lane = [&] { scatter(e, pattern.pointers[0], offsets_of(e, pattern), elements, values); };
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
