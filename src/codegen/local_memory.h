#pragma once

#include "codegen/transfers.h"

namespace gridlock::codegen {

// A good access to the warp's local memory, in which each word of a thread is a row of 32.
class LocalMemory {
 public:
  // `address` is a scalar if it is the same in all lanes.
  LocalMemory(Emitter& emitter, uint32_t bytes_per_thread, Value* address);

  Parts load(Elements elements);
  void store(const Parts& values);

 private:
  Value* load_word(unsigned index);
  void store_word(unsigned index, Value* word);
  [[nodiscard]] bool tries_every_row() const;
  Value* row(Value* number);
  Scattered scattered(unsigned index);
  Value* bit_offset();

  Emitter& e_;
  uint32_t rows_;
  Value* address_;
  Value* first_row_;  // the number of the row that the address lies in
  Value* base_;
};

}  // namespace gridlock::codegen
