// A thread's stack: one local variable, made only for a kernel that shares a function's body or uses alloca.
#pragma once

#include <optional>

#include "isa/value.h"

namespace gridlock::lower {

class Stack {
 public:
  explicit Stack(ir::Builder& builder) : builder_(builder) {}

  // A register with the number of bytes in use.
  ir::RegisterId pointer();
  // The local address of `bytes` more. The kernel ends with Fault::kStackOverflow if they are not there.
  isa::Value reserve(isa::Value bytes, uint32_t alignment);
  // Undoes the latest `reserve`, which was of `bytes`, and returns their address.
  isa::Value release(uint32_t bytes);

  // Makes room for one more frame of this size, or for many.
  void plan_frame(uint64_t bytes) { bounded_bytes_ += bytes; }
  void plan_unbounded_frames(uint64_t bytes) { largest_unbounded_ = std::max(largest_unbounded_.value_or(0), bytes); }
  // Fixes the size. The builder must be in a block that runs before every use of the stack.
  void finish(uint64_t raised_limit);

 private:
  struct Parts {
    size_t variable;
    ir::RegisterId pointer;
    ir::RegisterId limit;
  };
  const Parts& parts();

  ir::Builder& builder_;
  std::optional<Parts> parts_;
  uint64_t bounded_bytes_ = 0;
  std::optional<uint64_t> largest_unbounded_;
};

}  // namespace gridlock::lower
