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
};

// The results are one vector for each element.
Parts gather(Emitter& e, Value* base, Value* offsets, Elements elements);
void scatter(Emitter& e, Value* base, Value* offsets, Elements elements, const Parts& values);
Parts load_pattern(Emitter& e, const Pattern& pattern, Elements elements);
void store_pattern(Emitter& e, const Pattern& pattern, Elements elements, const Parts& values);

}  // namespace gridlock::codegen
