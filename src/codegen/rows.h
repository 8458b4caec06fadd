#pragma once

#include "codegen/transfers.h"

namespace gridlock::codegen {

// Indices that are clamped, wrapped or divided defeat the analysis, yet in most warps they are neighbours.
class Rows {
 public:
  static bool are_worth_a_test(Emitter& e, Scattered lanes, Elements elements);

  // Goes on where the active lanes of each half of the warp are neighbours in memory; elsewhere, at `apart`.
  Rows(Emitter& e, Scattered lanes, Elements elements, BasicBlock* apart);

  Value* load();
  void store(Value* vector);

 private:
  Value* part(Value* vector, unsigned row);

  Emitter& e_;
  llvm::Type* type_;
  Parts pointers_;
};

}  // namespace gridlock::codegen
