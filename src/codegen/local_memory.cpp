#include "codegen/local_memory.h"

#include "support/numbers.h"

namespace gridlock::codegen {
namespace {

constexpr unsigned kWordBits = 8 * abi::kLocalWord;
constexpr unsigned kRowBytes = abi::kLocalWord * kWarpSize;
constexpr llvm::Align kRowAlignment = llvm::Align::Constant<32>();
// Up to here, looking at every row is quicker than a gather.
constexpr uint32_t kFewRows = 10;

}  // namespace

LocalMemory::LocalMemory(Emitter& emitter, uint32_t bytes_per_thread, Value* address)
    : e_(emitter),
      rows_(bytes_per_thread / abi::kLocalWord),
      address_(address),
      first_row_(e_.CreateLShr(address, std::countr_zero(abi::kLocalWord))),
      base_(e_.CreatePtrAdd(
          e_.context_pointer(offsetof(abi::Context, local)),
          e_.CreateMul(e_.CreateZExt(e_.warp, e_.getInt64Ty()), e_.getInt64(uint64_t{rows_} * kRowBytes)))) {}

bool LocalMemory::tries_every_row() const { return rows_ <= kFewRows; }

Value* LocalMemory::row(Value* number) { return e_.CreatePtrAdd(base_, e_.CreateMul(number, e_.getInt32(kRowBytes))); }

Scattered LocalMemory::scattered(unsigned index) {
  PerLane<int64_t> columns;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) columns[lane] = lane;
  Value* indices = e_.CreateAdd(e_.CreateMul(first_row_, Emitter::number(first_row_, kWarpSize)),
                                e_.numbers(e_.getInt32Ty(), columns));
  return {row(e_.getInt32(index)), indices, abi::kLocalWord};
}

Value* LocalMemory::load_word(unsigned index) {
  llvm::Type* vector = Emitter::vector_type(e_.getInt32Ty());
  const auto load_row = [&](Value* number) { return e_.CreateAlignedLoad(vector, row(number), kRowAlignment); };
  if (!address_->getType()->isVectorTy()) return load_row(e_.CreateAdd(first_row_, e_.getInt32(index)));
  if (!tries_every_row()) return gather(e_, scattered(index), {e_.getInt32Ty(), 1, kRowBytes})[0];
  Value* word = llvm::Constant::getNullValue(vector);
  for (uint32_t number = index; number < rows_; ++number) {
    word = e_.CreateSelect(e_.CreateICmpEQ(first_row_, Emitter::number(first_row_, number - index)),
                           load_row(e_.getInt32(number)), word);
  }
  return word;
}

// No other CPU thread touches a block's local memory, so a whole row can be written back.
void LocalMemory::store_word(unsigned index, Value* word) {
  const auto blend_into = [&](Value* number, Value* lanes) {
    Value* old = e_.CreateAlignedLoad(word->getType(), row(number), kRowAlignment);
    e_.CreateAlignedStore(e_.CreateSelect(lanes, word, old), row(number), kRowAlignment);
  };
  Value* active = e_.to_lanes(e_.active);
  if (!address_->getType()->isVectorTy()) return blend_into(e_.CreateAdd(first_row_, e_.getInt32(index)), active);
  if (!tries_every_row()) return scatter(e_, scattered(index), {e_.getInt32Ty(), 1, kRowBytes}, {word});
  for (uint32_t number = index; number < rows_; ++number) {
    blend_into(e_.getInt32(number),
               e_.CreateAnd(active, e_.CreateICmpEQ(first_row_, Emitter::number(first_row_, number - index))));
  }
}

Value* LocalMemory::bit_offset() {
  Value* bits = e_.CreateShl(e_.CreateAnd(address_, abi::kLocalWord - 1), 3);
  return bits->getType()->isVectorTy() ? bits : e_.splat(bits);
}

Parts LocalMemory::load(Elements elements) {
  const unsigned width = elements.type->getIntegerBitWidth();
  llvm::Type* vector = Emitter::vector_type(elements.type);
  Value* narrow = width < kWordBits ? e_.CreateLShr(load_word(0), bit_offset()) : nullptr;
  Parts values;
  for (unsigned bit = 0; bit < width * elements.count; bit += width) {
    Value* value = narrow != nullptr ? e_.CreateTrunc(e_.CreateLShr(narrow, bit), vector)
                                     : e_.CreateZExt(load_word(bit / kWordBits), vector);
    if (width > kWordBits)
      value = e_.CreateOr(value, e_.CreateShl(e_.CreateZExt(load_word(bit / kWordBits + 1), vector), kWordBits));
    values.push_back(value);
  }
  return values;
}

void LocalMemory::store(const Parts& values) {
  const unsigned width = values[0]->getType()->getScalarSizeInBits();
  llvm::Type* words = Emitter::vector_type(e_.getInt32Ty());
  if (width >= kWordBits) {
    for (unsigned bit = 0; bit < width * values.size(); bit += kWordBits) {
      store_word(bit / kWordBits, e_.CreateTrunc(e_.CreateLShr(values[bit / width], bit % width), words));
    }
    return;
  }
  Value* fresh = llvm::Constant::getNullValue(words);
  for (size_t index = 0; index < values.size(); ++index)
    fresh = e_.CreateOr(fresh, e_.CreateShl(e_.CreateZExt(values[index], words), index * width));
  Value* replaced = e_.CreateShl(Emitter::number(fresh, low_bits(width * values.size())), bit_offset());
  store_word(0, e_.CreateOr(e_.CreateAnd(load_word(0), e_.CreateNot(replaced)), e_.CreateShl(fresh, bit_offset())));
}

}  // namespace gridlock::codegen
