#include "lower/stack.h"

#include <algorithm>

#include "lower/emit.h"

namespace gridlock::lower {
namespace {

using isa::Type;
using isa::Value;

// CUDA's default stack of 1 KiB holds at most 128 frames. gridlock's frames are larger, so it counts frames instead.
constexpr uint64_t kUnboundedFrames = 256;
constexpr uint64_t kLeastUnboundedBytes = 32 << 10;
constexpr uint64_t kMostUnboundedBytes = 256 << 10;
constexpr uint64_t kSmallestFrame = 8;  // on a GPU
constexpr uint64_t kMostGrowth = 8;     // of a frame, from a GPU to here

}  // namespace

const Stack::Parts& Stack::parts() {
  if (!parts_) {
    ir::Kernel& kernel = builder_.kernel();
    parts_ = {kernel.locals.size(), kernel.new_register(ir::Type::k32), kernel.new_register(ir::Type::k32)};
    kernel.locals.emplace_back();
  }
  return *parts_;
}

ir::RegisterId Stack::pointer() { return parts().pointer; }

Value Stack::reserve(Value bytes, uint32_t alignment) {
  ir::Kernel& kernel = builder_.kernel();
  ir::LocalVariable& variable = kernel.locals[parts().variable];
  variable.alignment = std::max(variable.alignment, alignment);

  const Value start = (get(builder_, parts_->pointer) + (alignment - 1)) & -alignment;
  const Value limit = get(builder_, parts_->limit);
  const Value fits = (start <= limit) & (bytes.as_unsigned() <= (limit - start).as(bytes.type()));
  const ir::BlockId enough = kernel.new_block();
  const ir::BlockId overflow = kernel.new_block();
  builder_.branch(fits.id(), enough, overflow);
  builder_.move_to(overflow);
  builder_.call({"stack_overflow", abi::Effect::kTrap}, {}, {});
  builder_.move_to(enough);
  builder_.set(parts_->pointer, (start + bytes.as(Type::kU32)).id());
  return local_address(builder_, parts_->variable) + start;
}

Value Stack::release(uint32_t bytes) {
  const Value start = get(builder_, pointer()) - bytes;
  builder_.set(pointer(), start.id());
  return local_address(builder_, parts_->variable) + start;
}

void Stack::finish(uint64_t raised_limit) {
  if (!parts_) return;
  uint64_t bytes = bounded_bytes_;
  if (largest_unbounded_) {
    const uint64_t usual =
        std::clamp(kUnboundedFrames * *largest_unbounded_, kLeastUnboundedBytes, kMostUnboundedBytes);
    bytes += std::max(usual, raised_limit * std::clamp<uint64_t>(*largest_unbounded_ / kSmallestFrame, 1, kMostGrowth));
  }
  builder_.kernel().locals[parts_->variable].bytes = bytes;
  builder_.set(parts_->limit, builder_.constant(ir::Type::k32, bytes));
}

}  // namespace gridlock::lower
