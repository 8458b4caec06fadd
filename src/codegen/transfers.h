// Moves a warp's data once its addresses are known to be good.
#pragma once

#include "codegen/values.h"

namespace gridlock::codegen {

// Each lane moves `count` elements, `stride` bytes apart.
struct Elements {
  llvm::Type* type;
  unsigned count;
  unsigned stride;

  [[nodiscard]] unsigned bytes() const { return type->getIntegerBitWidth() / 8; }
};

// The lanes of each group are at constant offsets from its pointer, and all that lies between them may be read.
struct Pattern {
  Parts pointers;
  PerLane<int64_t> offsets;

  [[nodiscard]] unsigned group() const { return kWarpSize / pointers.size(); }
  Value* pointer(Emitter& e, unsigned lane) const { return e.at(pointers[lane / group()], offsets[lane]); }
  [[nodiscard]] Pattern moved(Emitter& e, int64_t bytes) const;
  // The least distance between two lanes of a group.
  [[nodiscard]] int64_t spacing() const;
};

// Each active lane is at base + its index * scale.
struct Scattered {
  Value* base;
  Value* indices;
  unsigned scale = 1;
  bool often_in_rows = false;

  [[nodiscard]] Scattered moved(Emitter& e, int64_t bytes) const {
    return {e.at(base, bytes), indices, scale, often_in_rows};
  }
  Value* pointer(Emitter& e, Value* index) const {
    return e.element(base, llvm::ArrayType::get(e.getInt8Ty(), scale), index);
  }
};

// The results are one vector for each element.
Parts gather(Emitter& e, Scattered lanes, Elements elements);
void scatter(Emitter& e, Scattered lanes, Elements elements, const Parts& values);
Parts load_pattern(Emitter& e, const Pattern& pattern, Elements elements);
void store_pattern(Emitter& e, const Pattern& pattern, Elements elements, const Parts& values);

}  // namespace gridlock::codegen
