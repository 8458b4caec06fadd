#include "codegen/rows.h"

namespace gridlock::codegen {
namespace {

constexpr unsigned kLanes = 16;

}  // namespace

bool Rows::are_worth_a_test(Emitter& e, Scattered lanes, Elements elements) {
  return lanes.often_in_rows && elements.count == 1 && elements.bytes() % lanes.scale == 0 &&
         e.unit.masks_stores(elements.bytes());
}

Rows::Rows(Emitter& e, Scattered lanes, Elements elements, BasicBlock* apart) : e_(e), type_(elements.type) {
  PerLane<int64_t> steps;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) steps[lane] = lane % kLanes * elements.bytes() / lanes.scale;
  Parts firsts;
  for (unsigned first = 0; first < kWarpSize; first += kLanes) {
    Value* index = e.CreateExtractElement(lanes.indices, first);
    firsts.push_back(e.splat(index, kLanes));
    pointers_.push_back(lanes.pointer(e, index));
  }
  Value* expected = e.CreateAdd(e.concatenate(firsts), e.numbers(lanes.indices->getType()->getScalarType(), steps));
  BasicBlock* together = e.new_block();
  e.CreateCondBr(e.CreateIsNull(e.active_where(e.CreateICmpNE(lanes.indices, expected))), together, apart);
  e.SetInsertPoint(together);
}

Value* Rows::load() {
  llvm::Type* type = Emitter::vector_type(type_, kLanes);
  Parts rows;
  for (unsigned row = 0; row < pointers_.size(); ++row) {
    rows.push_back(e_.CreateMaskedLoad(type, pointers_[row], llvm::Align(1), part(e_.to_lanes(e_.active), row),
                                       llvm::Constant::getNullValue(type)));
  }
  return e_.concatenate(rows);
}

void Rows::store(Value* vector) {
  for (unsigned row = 0; row < pointers_.size(); ++row)
    e_.CreateMaskedStore(part(vector, row), pointers_[row], llvm::Align(1), part(e_.to_lanes(e_.active), row));
}

Value* Rows::part(Value* vector, unsigned row) { return e_.slice(vector, row * kLanes, kLanes); }

}  // namespace gridlock::codegen
