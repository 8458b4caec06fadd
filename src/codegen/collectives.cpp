#include "codegen/collectives.h"

#include <llvm/IR/IntrinsicsX86.h>

#include "abi/meetings.h"

namespace gridlock::codegen {

using ir::Instruction;
using ir::Op;
using ir::ValueId;

void Collectives::emit(const Instruction& instruction) {
  switch (instruction.op) {
      // clang-format off
    case Op::kMeet: return meet(instruction);
    case Op::kReadLane: return read_lane(instruction);
    case Op::kBallot: return define_uniform(instruction.results[0], e_.to_mask(values_.vector(instruction.operands[0])));
    case Op::kActiveMask: return define_uniform(instruction.results[0], e_.active);
    case Op::kBarrier: return barrier(instruction);
    case Op::kCall: return call(instruction);
    case Op::kFence: return fence(instruction);
    default: llvm_unreachable("not a collective operation");
      // clang-format on
  }
}

void Collectives::define_uniform(ValueId result, Value* value) {
  values_.define(result, {values_.shape(result).is_affine() ? value : e_.splat(value)});
}

// Does the member mask of any active lane name one of `lanes`?
Value* Collectives::names_any(ValueId members, Value* lanes) {
  if (values_.shape(members).is_uniform()) return e_.CreateIsNotNull(e_.CreateAnd(values_.lane(members, 0), lanes));
  return e_.CreateIsNotNull(
      e_.active_where(e_.CreateIsNotNull(e_.CreateAnd(values_.vector(members), e_.splat(lanes)))));
}

void Collectives::require_own_lanes(const Instruction& meeting) {
  const ValueId members = meeting.operands[0];
  if (plan_.definitions.constant(members) == kAllLanes) return;
  Value* missing = nullptr;
  if (values_.shape(members).is_uniform()) {
    missing = e_.CreateAnd(e_.active, e_.CreateNot(values_.lane(members, 0)));
  } else {
    PerLane<int64_t> own;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) own[lane] = lane_bit(lane);
    missing = e_.active_where(e_.CreateIsNull(e_.CreateAnd(values_.vector(members), e_.numbers(e_.getInt32Ty(), own))));
  }
  BasicBlock* fault = e_.new_block();
  e_.expect(e_.CreateIsNull(missing), fault);
  const llvm::IRBuilderBase::InsertPointGuard guard(e_);
  e_.SetInsertPoint(fault);
  values_.aside([&] { e_.store_row(e_.context_row(0), values_.vector(members)); });
  e_.call_engine(plan_.sites.of(meeting), missing);
  e_.CreateUnreachable();
}

std::vector<Parts> Collectives::meet_here(const Instruction& meeting) {
  std::vector<Parts> results;
  for (size_t index = 0; index < meeting.results.size(); ++index) {
    results.push_back(values_.as_shape(meeting.operands[index], values_.shape(meeting.results[index])));
  }
  for (Value*& members : results[0]) {
    members = e_.CreateAnd(members, members->getType()->isVectorTy() ? e_.splat(e_.active) : e_.active);
  }
  return results;
}

std::vector<Parts> Collectives::meet_through_engine(const Instruction& meeting, uint32_t stop) {
  const auto row = [&](size_t index) {
    return e_.at(e_.frame, plan_.frame.meeting_offset() + index * Emitter::kRowBytes);
  };
  for (size_t index = 0; index < meeting.operands.size(); ++index)
    e_.store_row(row(index), values_.vector(meeting.operands[index]));
  flow_.stop_and_resume(stop);
  std::vector<Parts> results;
  for (const ValueId result : meeting.results) results.push_back(values_.from_row(result, row(results.size())));
  return results;
}

void Collectives::tell_of_meeting(const Instruction& meeting) {
  if (!e_.observed || !abi::orders_memory(plan_.kernel.positions[meeting.position])) return;
  values_.aside([&] { e_.store_row(e_.context_row(0), values_.vector(meeting.operands[0])); });
  e_.tell_observers(plan_.sites.of(meeting));
}

void Collectives::meet(const Instruction& instruction) {
  require_own_lanes(instruction);
  std::vector<Parts> results = meet_here(instruction);
  if (const uint32_t stop = plan_.frame.stop_at(instruction); stop != 0) {
    BasicBlock* apart = e_.new_block("apart");
    e_.expect(e_.CreateNot(names_any(instruction.operands[0], flow_.lanes_elsewhere())), apart);
    tell_of_meeting(instruction);
    BasicBlock* together = e_.GetInsertBlock();
    results.push_back({e_.active});
    e_.SetInsertPoint(apart);
    std::vector<Parts> gathered = meet_through_engine(instruction, stop);
    gathered.push_back({e_.active});
    results = join_paths(e_, together, results, gathered);
    e_.active = results.back()[0];
  } else {
    tell_of_meeting(instruction);
  }
  for (size_t index = 0; index < instruction.results.size(); ++index)
    values_.define(instruction.results[index], results[index]);
}

Value* Collectives::permute(Value* vector, Value* lanes) {
  llvm::Type* element = vector->getType()->getScalarType();
  if (llvm::isa<llvm::Constant>(lanes)) {
    llvm::SmallVector<int, kWarpSize> order;
    llvm::ShuffleVectorInst::getShuffleMask(llvm::cast<llvm::Constant>(lanes), order);
    return e_.CreateShuffleVector(vector, order);
  }
  if (element->getIntegerBitWidth() < 32) {
    return e_.CreateTrunc(permute(e_.CreateZExt(vector, Emitter::vector_type(e_.getInt32Ty())), lanes),
                          vector->getType());
  }
  if (e_.unit.avx512 && element->isIntegerTy(32)) {
    constexpr unsigned kHalf = 16;
    Parts halves;
    for (const unsigned first : {0U, kHalf}) {
      halves.push_back(e_.CreateIntrinsic(
          llvm::Intrinsic::x86_avx512_vpermi2var_d_512,
          {e_.slice(vector, 0, kHalf), e_.slice(lanes, first, kHalf), e_.slice(vector, kHalf, kHalf)}));
    }
    return e_.concatenate(halves);
  }
  Value* table = e_.context_row(2);
  e_.CreateAlignedStore(vector, table, llvm::Align(8));
  return e_.map_lanes({lanes}, element,
                      [&](auto lane) { return e_.CreateLoad(element, e_.element(table, element, lane[0])); });
}

Value* Collectives::present_values(const Instruction& read) {
  Value* all = values_.vector(read.operands[0]);
  if (read.operands.size() < 3 || e_.all_active()) return all;
  Value* present = e_.CreateOr(values_.scalar(read.operands[2]), e_.active);
  return e_.CreateSelect(e_.to_lanes(present), all, llvm::Constant::getNullValue(all->getType()));
}

void Collectives::read_lane(const Instruction& instruction) {
  const ValueId source = instruction.operands[0];
  const ValueId lanes = instruction.operands[1];
  const analysis::Shape& shape = values_.shape(instruction.results[0]);
  // Inactive lanes may hold any number.
  const auto in_range = [&](Value* lane) { return e_.CreateAnd(lane, kWarpSize - 1); };
  Parts result;
  if (values_.shape(source).is_uniform()) {
    result = values_.as_shape(source, shape);
  } else if (shape.is_affine()) {
    for (Value* lane : values_.as_shape(lanes, shape))
      result.push_back(e_.CreateExtractElement(present_values(instruction), in_range(lane)));
  } else {
    result = {permute(present_values(instruction), in_range(values_.vector(lanes)))};
  }
  values_.define(instruction.results[0], std::move(result));
}

void Collectives::barrier(const Instruction& instruction) {
  const auto field = [&](size_t offset) { return e_.at(e_.frame, offset); };
  Value* votes = field(offsetof(abi::FrameHeader, barrier_votes));
  if (!instruction.operands.empty()) {
    e_.CreateStore(values_.scalar(instruction.operands[0]), field(offsetof(abi::FrameHeader, barrier_id)));
    e_.CreateStore(values_.scalar(instruction.operands[1]), field(offsetof(abi::FrameHeader, barrier_threads)));
  }
  const bool counts = instruction.barrier.kind == abi::BarrierKind::kCount;
  if (counts) e_.CreateStore(e_.active_where(values_.vector(instruction.operands[2])), votes);
  flow_.stop_and_resume(plan_.frame.stop_at(instruction));
  if (counts)
    define_uniform(instruction.results[0],
                   e_.CreateLoad(e_.getInt32Ty(), field(offsetof(abi::FrameHeader, barrier_votes))));
}

void Collectives::call(const Instruction& instruction) {
  const std::vector<Parts> results = values_.ask_engine(instruction);
  for (size_t index = 0; index < results.size(); ++index) values_.define(instruction.results[index], results[index]);
}

void Collectives::fence(const Instruction& instruction) {
  if (e_.observed) e_.tell_observers(plan_.sites.of(instruction));
  const abi::Access access = instruction.access;
  if (!abi::needs_cpu_fence(access)) return;
  e_.CreateFence(access.order == abi::Order::kSequential ? llvm::AtomicOrdering::SequentiallyConsistent
                                                         : llvm::AtomicOrdering::AcquireRelease);
}

}  // namespace gridlock::codegen
