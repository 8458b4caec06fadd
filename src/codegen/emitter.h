#pragma once

#include <llvm/IR/IRBuilder.h>

#include "abi/context.h"
#include "ir/ir.h"

namespace gridlock::codegen {

using llvm::BasicBlock;
using llvm::Value;

// What the CPU's vector unit can do in one instruction.
struct VectorUnit {
  bool avx2 = false;
  bool avx512 = false;

  [[nodiscard]] bool masks_stores(unsigned element_bytes) const { return avx512 || (avx2 && element_bytes >= 4); }
  [[nodiscard]] bool gathers(unsigned element_bytes) const { return avx512 && element_bytes >= 4; }
};

// An IRBuilder that knows of lanes, masks, the engine's Context and the warp's frame.
class Emitter : public llvm::IRBuilder<> {
 public:
  Emitter(llvm::Function& function, VectorUnit vector_unit);

  VectorUnit unit;
  bool observed = false;           // as in abi::Variant
  int unrolled_gathers_left = 16;  // each costs milliseconds to compile
  Value* warp = nullptr;
  Value* frame = nullptr;
  Value* active = nullptr;  // the LaneMask of the running lanes; never empty

  llvm::IntegerType* scalar_type(ir::Type type) { return getIntNTy(ir::bits(type)); }
  static llvm::Type* vector_type(llvm::Type* element, unsigned count = kWarpSize) {
    return llvm::FixedVectorType::get(element, count);
  }
  static Value* number(Value* like, uint64_t value) {
    return llvm::ConstantInt::get(like->getType(), value, false, true);
  }
  Value* numbers(llvm::Type* element, std::span<const int64_t> values);

  Value* splat(Value* scalar, unsigned count = kWarpSize) { return CreateVectorSplat(count, scalar); }
  Value* concatenate(llvm::ArrayRef<Value*> vectors);
  Value* slice(Value* vector, unsigned first, unsigned count);
  Value* to_lanes(Value* mask) { return CreateBitCast(mask, vector_type(getInt1Ty())); }
  Value* to_mask(Value* predicates) { return CreateBitCast(predicates, getInt32Ty()); }
  // The active lanes in which `predicates` holds.
  Value* active_where(Value* predicates) { return CreateAnd(to_mask(predicates), active); }
  Value* first_lane(Value* mask);
  [[nodiscard]] bool all_active() const;

  BasicBlock* new_block(const llvm::Twine& name = "");
  // Memory for the whole call, which LLVM turns into registers.
  llvm::AllocaInst* variable(llvm::Type* type);
  // Goes on in a new block if `condition` holds, as it nearly always does.
  void expect(Value* condition, BasicBlock* otherwise);
  // A loop at run time over the lanes of a mask that is not empty.
  void for_each_lane(Value* mask, llvm::function_ref<void(Value* lane)> body);
  // Applies a scalar operation to the active lanes of some vectors.
  Value* map_lanes(llvm::ArrayRef<Value*> vectors, llvm::Type* result,
                   llvm::function_ref<Value*(llvm::ArrayRef<Value*>)> operation);

  Value* at(Value* pointer, uint64_t offset) { return CreateConstGEP1_64(getInt8Ty(), pointer, offset); }
  Value* element(Value* array, llvm::Type* type, Value* index) { return CreateGEP(type, array, index); }
  // Memory that does not change while the code runs.
  Value* load_constant(llvm::Type* type, Value* pointer);
  Value* context_field(size_t offset) { return at(context_, offset); }
  Value* context_pointer(size_t offset) { return load_constant(getPtrTy(), context_field(offset)); }
  Value* special(abi::Special which);

  // Rows hold a 64-bit number for each lane.
  Value* context_row(size_t index) { return context_field(offsetof(abi::Context, values) + index * kRowBytes); }
  void store_row(Value* row, Value* vector);
  Value* load_row(Value* row, llvm::Type* element);
  Value* load_row_lane(Value* row, llvm::Type* type, Value* lane);
  void call_engine(uint32_t site, Value* lanes) { call_hook(offsetof(abi::Context, hook), site, lanes); }
  void tell_observers(uint32_t site) { call_hook(offsetof(abi::Context, observe), site, active); }
  void tell_counter(uint32_t site) { call_hook(offsetof(abi::Context, sample), site, active); }
  static constexpr size_t kRowBytes = sizeof(PerLane<uint64_t>);

 private:
  void call_hook(size_t field, uint32_t site, Value* lanes);

  llvm::Function& function_;
  Value* context_;
};

}  // namespace gridlock::codegen
