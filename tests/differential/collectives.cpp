#include "differential/collectives.h"

#include <fmt/format.h>

#include <algorithm>

namespace gridlock::differential {
namespace {

uint64_t sum_of(const Value& value, Peers peers) {
  uint64_t sum = 0;
  for (const Thread* peer : peers) sum += (*peer)[value];
  return sum;
}

}  // namespace

Value Collectives::ballot(const Value& predicate, const Value& mask) {
  Value target = code_.new_register();
  const auto lanes = [predicate](const Thread&, Peers peers) {
    uint64_t bits = 0;
    for (const Thread* peer : peers) bits |= (*peer)[predicate] << peer->lane;
    return bits;
  };
  code_.meet(fmt::format("vote.sync.ballot.b32 {}, {}, {}", target.text, predicate.text, mask.text),
             {mask, target, lanes});
  return target;
}

void Collectives::in_warp(const Value& mask) {
  (this->*random_.one_of({&Collectives::vote, &Collectives::reduce, &Collectives::shuffle, &Collectives::shuffle,
                          &Collectives::exchange_in_warp}))(mask);
}

void Collectives::in_block() { random_.percent(25) ? count_in_block() : exchange_in_block(); }

void Collectives::block_barrier() { code_.meet(random_.one_of({"bar.sync 0", "bar.sync 0", "barrier.sync 0"}), {}); }

void Collectives::warp_barrier(const Value& mask) { code_.meet("bar.warp.sync " + mask.text, {mask}); }

Value Collectives::is_present(const Value& lane, const Value& mask) {
  const Value present = ballot(code_.compute("setp.eq.s32", {constant(0), constant(0)}), mask);
  const Value bit = code_.compute("and.b32", {code_.compute("shr.u32", {present, lane}), constant(1)});
  return code_.compute("setp.ne.s32", {bit, constant(0)});
}

void Collectives::vote(const Value& mask) {
  const Value predicate = values_.condition();
  if (random_.percent(40)) return values_.use(ballot(predicate, mask));
  const bool all = random_.percent(50);
  const Value target = code_.new_register(1);
  const auto outcome = [=](const Thread&, Peers peers) { return sum_of(predicate, peers) >= (all ? peers.size() : 1); };
  code_.meet(fmt::format("vote.sync.{}.pred {}, {}, {}", all ? "all" : "any", target.text, predicate.text, mask.text),
             {mask, target, outcome});
  values_.use(target);
}

void Collectives::reduce(const Value& mask) {
  const Value source = code_.copy_of(values_.any());
  const Value target = code_.new_register();
  code_.meet(fmt::format("redux.sync.add.u32 {}, {}, {}", target.text, source.text, mask.text),
             {mask, target, [source](const Thread&, Peers peers) { return sum_of(source, peers); }});
  values_.use(target);
}

void Collectives::shuffle(const Value& mask) {
  const std::string_view mode = random_.one_of({"idx", "bfly", "up", "down"});
  const uint32_t width = random_.one_of({8, 16, 32, 32});
  const Value operand = random_.percent(60) ? constant(random_.below(width))
                                            : code_.compute("and.b32", {values_.any(), constant(width - 1)});

  // The kernel works out the source lane too, since what an absent lane gives is undefined and must be dropped.
  const Value own = code_.compute("and.b32", {values_.lane, constant(width - 1)});
  Value wanted = operand;
  if (mode != "idx")
    wanted = code_.compute(mode == "bfly" ? "xor.b32" : mode == "up" ? "sub.s32" : "add.s32", {own, operand});
  const Value within =
      code_.compute("selp.b32", {wanted, own, code_.compute("setp.lt.u32", {wanted, constant(width)})});
  const Value from = code_.compute("add.s32", {code_.compute("sub.s32", {values_.lane, own}), within});

  const Value source = code_.copy_of(values_.any());
  const Value target = code_.new_register();
  const auto fetch = [=](const Thread& self, Peers peers) {
    const auto found = std::ranges::find(peers, self[from], &Thread::lane);
    return found == peers.end() ? 0 : (**found)[source];
  };
  const uint32_t bounds = (32 - width) << 8 | (mode == "up" ? 0 : 31);
  code_.meet(fmt::format("shfl.sync.{}.b32 {}, {}, {}, {}, {}", mode, target.text, source.text, operand.text, bounds,
                         mask.text),
             {mask, target, fetch});
  values_.use(code_.compute("selp.b32", {target, constant(0), is_present(from, mask)}));
}

void Collectives::exchange_in_warp(const Value& mask) {
  const Value distance = constant(random_.between(1, 31));
  const Value present = is_present(code_.compute("xor.b32", {values_.lane, distance}), mask);
  accesses_.store_shared_cell();
  warp_barrier(mask);
  const Label after = code_.new_label();
  code_.jump(after, {present, true});
  accesses_.load_shared_cell_of(code_.compute("xor.b32", {values_.thread_in_block, distance}));
  code_.place(after);
  warp_barrier(mask);
}

void Collectives::count_in_block() {
  const Value predicate = values_.condition();
  const Value target = code_.new_register();
  code_.meet(fmt::format("bar.red.popc.u32 {}, 0, {}", target.text, predicate.text),
             {{}, target, [predicate](const Thread&, Peers peers) { return sum_of(predicate, peers); }});
  values_.use(target);
}

void Collectives::exchange_in_block() {
  accesses_.store_shared_cell();
  block_barrier();
  const Value other = values_.index();
  const Label after = code_.new_label();
  if (random_.percent(50)) {
    accesses_.load_shared_cell_of(code_.compute("rem.u32", {other, constant(block_threads_)}));
  } else {
    code_.jump(after, {code_.compute("setp.ge.u32", {other, constant(block_threads_)})});
    accesses_.load_shared_cell_of(other);
  }
  code_.place(after);
  block_barrier();
}

}  // namespace gridlock::differential
