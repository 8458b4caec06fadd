// atom and red.
#include "isa/access.h"
#include "isa/instruction.h"

namespace gridlock::isa {
namespace {

void update(Operands& op) { op.d.write_vector(update_atomically(op, op.space(), read_elements(op, "b"))); }

void compare_and_swap(Operands& op) {
  op.d.write_vector(update_atomically(op, op.space(), read_elements(op, "c"), read_elements(op, "b")));
}

// Each half is updated by itself.
void update_pairs(Operands& op) {
  Values halves;
  for (const Value& pair : read_elements(op, "b")) {
    for (const Value& half : unpack(pair, Type::kB16)) halves.push_back(half);
  }
  const Values old = update_atomically(op, op.space(), halves);
  Values pairs;
  for (size_t low = 0; low < old.size(); low += 2) pairs.push_back(pack(std::span(old).subspan(low, 2), op.type()));
  op.d.write_vector(pairs);
}

#define WHERE \
  "{relaxed,acquire,release,acq_rel}?." PTX_SCOPES "?.{global,shared,shared::cta,shared::cluster}?.L2::cache_hint?"
#define INTEGERS "{and,or,xor,add,inc,dec,min,max}.{b32,b64,u32,u64,s32,s64}"
#define SOURCES "[address], {b}, policy:b64?"

constexpr Instruction kInstructions[] = {
    {.syntax = "atom." WHERE "." INTEGERS " d, " SOURCES, .since = 11, .lower = update},
    {.syntax = "atom." WHERE ".exch.{b32,b64,b128,u32,u64,s32,s64,f32} d, " SOURCES, .since = 11, .lower = update},
    {.syntax = "atom." WHERE ".cas.{b16,b32,b64,b128,u32,u64,s32,s64} d, [address], {b}, {c}",
     .since = 11,
     .lower = compare_and_swap},
    {.syntax = "atom." WHERE ".add.{v2,v4}?.{f32,f64} {d}, " SOURCES, .since = 20, .lower = update},
    {.syntax = "atom." WHERE ".{add,min,max}.noftz.{v2,v4,v8}?.{f16,bf16} {d}, " SOURCES, .since = 70, .lower = update},
    {.syntax = "atom." WHERE ".{add,min,max}.noftz.{v2,v4}?.{f16x2,bf16x2} {d}, " SOURCES,
     .since = 60,
     .lower = update_pairs},

    {.syntax = "red." WHERE "." INTEGERS " " SOURCES, .since = 11, .lower = update},
    {.syntax = "red." WHERE ".add.{v2,v4}?.{f32,f64} " SOURCES, .since = 20, .lower = update},
    {.syntax = "red." WHERE ".{add,min,max}.noftz.{v2,v4,v8}?.{f16,bf16} " SOURCES, .since = 70, .lower = update},
    {.syntax = "red." WHERE ".{add,min,max}.noftz.{v2,v4}?.{f16x2,bf16x2} " SOURCES,
     .since = 60,
     .lower = update_pairs},
};

}  // namespace

Family atomic_instructions() { return kInstructions; }

}  // namespace gridlock::isa
