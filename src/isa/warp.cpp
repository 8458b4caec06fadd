// Instructions in which the lanes of a warp meet.
#include "abi/service_variants.h"
#include "isa/access.h"
#include "isa/instruction.h"
#include "support/lanes.h"

namespace gridlock::isa {
namespace {

using ir::Op;

constexpr uint32_t kLastLane = kWarpSize - 1;

Value active_mask(const Operands& op) {
  return append(op.builder(), {.op = Op::kActiveMask}, std::array{Type::kU32})[0];
}

// The old forms without .sync take whichever lanes are here.
Operands::Meeting meet(const Operands& op, std::initializer_list<Value> values) {
  return op.meet(op["members"].present() ? op["members"].read() : active_mask(op), values);
}

struct Source {
  Value lane;
  Value in_range;
};

Source shuffle_source(const Operands& op) {
  const Value lane = op.special(ir::Special::kLane).as_signed();
  const Value distance = op.b & kLastLane;
  const Value segment_bits = (op.c >> 8) & kLastLane;
  const Value segment = lane & segment_bits;
  const Value bound = segment | (op.c & kLastLane & ~segment_bits);
  if (op.has("up")) return {lane - distance, lane - distance >= bound};
  if (op.has("down")) return {lane + distance, lane + distance <= bound};

  // The second test implies the first, and folds to true when `c` is the constant of a full-width shuffle.
  const Value source = op.has("bfly") ? lane ^ distance : segment | (distance & ~segment_bits);
  return {source, (source <= bound) | (op.c == kLastLane)};
}

void shuffle(Operands& op) {
  const Source source = shuffle_source(op);
  const Value lane = select(source.in_range, source.lane, op.special(ir::Special::kLane));
  // CUDA leaves an absent lane's value undefined. GPUs give 0, and sums over a partial warp rely on that.
  const auto [members, values] = meet(op, {op.a});
  op.d = emit(Op::kReadLane, Type::kB32, {values[0], lane, members});
  op.p = source.in_range;
}

void vote(Operands& op) {
  const auto [members, values] = meet(op, {op.a});
  const Value ballot = emit(Op::kBallot, Type::kU32, {values[0]}) & members;
  if (op.has("all")) {
    op.d = ballot == members;
  } else if (op.has("any")) {
    op.d = ballot != 0;
  } else if (op.has("uni")) {
    op.d = (ballot == members) | (ballot == 0);
  } else {
    op.d = ballot;
  }
}

void match(Operands& op) {
  const auto [members, values] = meet(op, {op.a});
  const Value alike =
      op.call({"warp.match", abi::Effect::kLanes}, std::array{members, values[0]}, std::array{Type::kU32})[0];
  op.d = op.has("any") ? alike : select(alike == members, members, 0);
  op.p = alike == members;
}

void reduce(Operands& op) {
  const auto [members, values] = meet(op, {op.has("abs") ? op.a & 0x7fffffff : op.a});
  const uint64_t variant = abi::to_variant(abi::WarpReduction{atomic_of(op), op.has("NaN")});
  op.d =
      op.call({"warp.reduce", abi::Effect::kLanes, variant}, std::array{members, values[0]}, std::array{op.type()})[0];
}

void elect(Operands& op) {
  const Value members = meet(op, {}).members;
  const Value lowest = emit(Op::kCountOnes, Type::kU32, {(members & -members) - 1});
  op.d = lowest;
  op.p = lowest == op.special(ir::Special::kLane);
}

constexpr Instruction kInstructions[] = {
    {.syntax = "activemask.b32 d", .since = 30, .lower = [](Operands& op) { op.d = active_mask(op); }},
    {.syntax = "bar.warp.sync members:u32", .since = 30, .lower = [](Operands& op) { meet(op, {}); }},
    {.syntax = "shfl.sync.{up,down,bfly,idx}.b32 d|p, a, b, c, members", .since = 30, .lower = shuffle},
    {.syntax = "shfl.{up,down,bfly,idx}.b32 d|p, a, b, c", .since = 30, .lower = shuffle},
    {.syntax = "vote.sync.{all,any,uni}.pred d, a, members:u32", .since = 30, .lower = vote},
    {.syntax = "vote.sync.ballot.b32 d, a:pred, members", .since = 30, .lower = vote},
    {.syntax = "vote.{all,any,uni}.pred d, a", .since = 12, .lower = vote},
    {.syntax = "vote.ballot.b32 d, a:pred", .since = 20, .lower = vote},
    {.syntax = "match.{any,all}.sync.{b32,b64} d:u32|p, a, members:u32", .since = 70, .lower = match},
    {.syntax = "redux.sync.{add,min,max}.{u32,s32} d, a, members:u32", .since = 80, .lower = reduce},
    {.syntax = "redux.sync.{and,or,xor}.b32 d, a, members:u32", .since = 80, .lower = reduce},
    {.syntax = "redux.sync.{min,max}.abs?.NaN?.f32 d, a, members:u32", .since = 100, .lower = reduce},
    {.syntax = "elect.sync d:u32|p, members:u32", .since = 90, .lower = elect},
};

}  // namespace

Family warp_instructions() { return kInstructions; }

}  // namespace gridlock::isa
