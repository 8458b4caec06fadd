#include "analysis/polling.h"

#include <algorithm>

namespace gridlock::analysis {
namespace {

using namespace ir;
using abi::Space;

// What a loop, inner ones included, is seen to contain.
struct Signs {
  bool observes = false;
  bool sleeps = false;
  bool exit_observes = false;
  bool exit_reads_shared = false;
  bool has_barrier = false;
  bool looks_outside = false;    // it observes something other than shared memory,
  bool polls_one_place = false;  // by a load from a fixed address
  bool rereads = false;          // an exit depends on a load from a fixed address,
  bool does_more = false;        // and there is some other access
};

bool is_invariant(ValueId value, const Definitions& definitions, const Loops::Loop& loop) {
  const Instruction& instruction = definitions[value];
  return definitions.block(value) < loop.header ||
         (instruction.op == Op::kAdd && definitions.constant(instruction.operands[1]) &&
          is_invariant(instruction.operands[0], definitions, loop));
}

void note_site(Signs& signs, const abi::Site& site, bool decides, bool loads_one_place) {
  const bool is_load = site.kind == abi::Site::Kind::kLoad;
  const bool outside = site.observes() && site.access.space != Space::kShared;
  signs.observes |= site.observes();
  signs.sleeps |= site.effect == abi::Effect::kSleep;
  signs.exit_observes |= decides && site.observes();
  signs.exit_reads_shared |=
      decides && is_load && (site.access.space == Space::kShared || site.access.space == Space::kGeneric);
  signs.looks_outside |= outside;
  signs.polls_one_place |= outside && loads_one_place;
  if (site.elements > 0 && site.access.space != Space::kLocal)
    (decides && loads_one_place ? signs.rereads : signs.does_more) = true;
}

}  // namespace

void recognise_polling(abi::Loop& described, std::span<const uint32_t> deciding, const Kernel& kernel,
                       const Definitions& definitions, const Sites& sites, const Loops& loops, LoopId id) {
  const Loops::Loop& loop = loops[id];
  Signs signs;
  bool sleeps_itself = false;
  for (const BlockId block : loop.blocks) {
    for (const Instruction& instruction : kernel.blocks[block].instructions) {
      signs.has_barrier |= instruction.op == Op::kBarrier;
      const uint32_t number = sites.of(instruction);
      if (number == kNone) continue;
      const abi::Site& site = sites.all()[number];
      note_site(signs, site, std::ranges::count(deciding, number) > 0,
                instruction.op == Op::kLoad && is_invariant(instruction.operands[0], definitions, loop));
      sleeps_itself |= site.effect == abi::Effect::kSleep && site.loop == id;
    }
  }
  // Older code polls with plain loads, kept in the loop by a fence or by inline assembly. Unlike a loop that reloads
  // its bound, it does nothing else with memory.
  const bool polls_plainly = signs.rereads && !signs.does_more;
  // One thread may poll for a whole block, and pass on what it saw through shared memory.
  const bool relays =
      signs.has_barrier && signs.exit_reads_shared && (described.counted ? signs.polls_one_place : signs.looks_outside);
  described.polls = signs.exit_observes || sleeps_itself || polls_plainly || relays;
  described.cooperates = signs.observes || signs.sleeps || polls_plainly;
}

}  // namespace gridlock::analysis
