#pragma once

#include "isa/value.h"

namespace gridlock::lower {

// Makes what is emitted between its construction and `close` depend on a predicate: with selects if that only computes
// and sets registers, and otherwise with a branch around it.
class Guard {
 public:
  explicit Guard(isa::Value predicate);
  void close() const;

 private:
  void replace_with_selects() const;

  ir::Builder& builder_;
  ir::ValueId predicate_;
  ir::BlockId before_;
  ir::BlockId guarded_;
  ir::PositionId position_;
};

}  // namespace gridlock::lower
