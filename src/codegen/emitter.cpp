#include "codegen/emitter.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

namespace gridlock::codegen {
namespace {

constexpr llvm::Align kRowAlignment = llvm::Align::Constant<64>();
constexpr unsigned kUnrolledLanes = 4;

}  // namespace

Emitter::Emitter(llvm::Function& function, VectorUnit vector_unit)
    : IRBuilder(function.getContext()), unit(vector_unit), function_(function), context_(function.getArg(0)) {
  SetInsertPoint(new_block("entry"));
}

Value* Emitter::numbers(llvm::Type* element, std::span<const int64_t> values) {
  llvm::SmallVector<llvm::Constant*, kWarpSize> constants;
  for (const int64_t value : values) constants.push_back(llvm::ConstantInt::get(element, value, true, true));
  return llvm::ConstantVector::get(constants);
}

Value* Emitter::concatenate(llvm::ArrayRef<Value*> vectors) {
  return vectors.size() == 1 ? vectors[0] : llvm::concatenateVectors(*this, vectors);
}

Value* Emitter::slice(Value* vector, unsigned first, unsigned count) {
  return count == kWarpSize ? vector : CreateShuffleVector(vector, llvm::createSequentialMask(first, count, 0));
}

Value* Emitter::first_lane(Value* mask) { return CreateBinaryIntrinsic(llvm::Intrinsic::cttz, mask, getTrue()); }

bool Emitter::all_active() const { return llvm::isa<llvm::ConstantInt>(active); }

BasicBlock* Emitter::new_block(const llvm::Twine& name) { return BasicBlock::Create(getContext(), name, &function_); }

llvm::AllocaInst* Emitter::variable(llvm::Type* type) {
  return new llvm::AllocaInst(type, 0, nullptr, kRowAlignment, "", function_.getEntryBlock().begin());
}

void Emitter::expect(Value* condition, BasicBlock* otherwise) {
  BasicBlock* next = new_block();
  CreateCondBr(condition, next, otherwise, llvm::MDBuilder(getContext()).createLikelyBranchWeights());
  SetInsertPoint(next);
}

void Emitter::for_each_lane(Value* mask, llvm::function_ref<void(Value*)> body) {
  BasicBlock* before = GetInsertBlock();
  BasicBlock* loop = new_block("each_lane");
  BasicBlock* after = new_block();
  CreateBr(loop);
  SetInsertPoint(loop);
  // The lanes that are left or, if all are in the mask, the next one.
  const bool all = mask == getInt32(kAllLanes);
  llvm::PHINode* state = CreatePHI(getInt32Ty(), 2);
  Value* next = state;
  for (unsigned copy = 0; copy < (all ? kUnrolledLanes : 1); ++copy) {
    body(CreateZExt(all ? next : first_lane(next), getInt64Ty(), "", true));
    next = all ? CreateNUWAdd(state, getInt32(copy + 1)) : CreateAnd(next, CreateSub(next, getInt32(1)));
  }
  state->addIncoming(all ? getInt32(0) : mask, before);
  state->addIncoming(next, GetInsertBlock());
  CreateCondBr(CreateICmpNE(next, getInt32(all ? kWarpSize : 0)), loop, after);
  SetInsertPoint(after);
}

Value* Emitter::map_lanes(llvm::ArrayRef<Value*> vectors, llvm::Type* result,
                          llvm::function_ref<Value*(llvm::ArrayRef<Value*>)> operation) {
  for (size_t index = 0; index < vectors.size(); ++index) {
    CreateAlignedStore(vectors[index], context_row(index + 1), kRowAlignment);
  }
  for_each_lane(active, [&](Value* lane) {
    llvm::SmallVector<Value*, 2> scalars;
    for (size_t index = 0; index < vectors.size(); ++index) {
      llvm::Type* type = vectors[index]->getType()->getScalarType();
      scalars.push_back(CreateLoad(type, element(context_row(index + 1), type, lane)));
    }
    Value* value = operation(scalars);
    if (result != nullptr) CreateStore(value, element(context_row(0), result, lane));
  });
  return result == nullptr ? nullptr : CreateAlignedLoad(vector_type(result), context_row(0), kRowAlignment);
}

Value* Emitter::load_constant(llvm::Type* type, Value* pointer) {
  llvm::LoadInst* load = CreateAlignedLoad(type, pointer, llvm::Align(1));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(getContext(), {}));
  return load;
}

Value* Emitter::special(abi::Special which) {
  const size_t offset = offsetof(abi::Context, special) + static_cast<size_t>(which) * sizeof(uint32_t);
  return load_constant(getInt32Ty(), context_field(offset));
}

void Emitter::store_row(Value* row, Value* vector) {
  CreateAlignedStore(CreateZExt(vector, vector_type(getInt64Ty())), row, kRowAlignment);
}

Value* Emitter::load_row(Value* row, llvm::Type* element) {
  return CreateTrunc(CreateAlignedLoad(vector_type(getInt64Ty()), row, kRowAlignment), vector_type(element));
}

Value* Emitter::load_row_lane(Value* row, llvm::Type* type, Value* lane) {
  return CreateTrunc(CreateLoad(getInt64Ty(), element(row, getInt64Ty(), lane)), type);
}

void Emitter::call_hook(size_t field, uint32_t site, Value* lanes) {
  auto* type = llvm::FunctionType::get(getVoidTy(), {getPtrTy(), getInt32Ty(), getInt32Ty(), getInt32Ty()}, false);
  CreateCall(type, context_pointer(field), {context_, getInt32(site), warp, lanes});
}

}  // namespace gridlock::codegen
