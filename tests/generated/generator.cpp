#include "generated/generator.h"

#include <algorithm>
#include <array>

#include "generated/random.h"

namespace gridlock::generated {
namespace {

constexpr unsigned kMostBlocks = 6;

struct Gpu {
  std::string_view id;
  unsigned shared_kib_per_sm;
};
constexpr std::array kGpus{Gpu{"h100", 228}, Gpu{"a100", 164}, Gpu{"rtx4090", 100}, Gpu{"rtx2080ti", 64}};

// Weaves a few patterns of synchronisation into one list. Their steps keep their own order, so the hangs come from
// how they cross, from the grid, and from the odd planted flaw. Whatever shows in the PTX is drawn from `kernel_`.
class Generator {
 public:
  explicit Generator(uint64_t seed) : kernel_(seed / kLaunchesPerKernel), launch_(~seed) {}

  Program program() {
    choose_block();
    choose_launch();
    for (unsigned count = kernel_.between(1, 4); count > 0; --count) {
      (this->*kernel_.one_of({&Generator::flag_in_block, &Generator::flag_in_block, &Generator::flag_between_blocks,
                              &Generator::flag_between_blocks, &Generator::counter, &Generator::counter,
                              &Generator::locks, &Generator::lock_for_all_lanes, &Generator::ticket_lock,
                              &Generator::turnstile, &Generator::pulse, &Generator::barrier, &Generator::barrier,
                              &Generator::named_barrier, &Generator::named_barrier}))();
    }
    return made_;
  }

 private:
  void choose_block() {
    made_.threads = kernel_.one_of({8, 32, 32, 40, 64, 64, 77, 96});
    const unsigned lanes = (made_.threads - 1) % 32 + 1;
    made_.first_lane = kernel_.percent(50) ? 0 : kernel_.below(lanes);
    made_.second_lane = (made_.first_lane + kernel_.between(1, lanes - 1)) % lanes;
    made_.ragged = kernel_.percent(25);
  }

  void choose_launch() {
    const Gpu gpu = launch_.one_of(kGpus);
    made_.gpu = gpu.id;
    made_.blocks = launch_.between(1, kMostBlocks);
    made_.sms = launch_.one_of({1, 1, 2, 3});
    made_.blocks_per_sm = launch_.between(1, 3);
    made_.shared_bytes = (gpu.shared_kib_per_sm / made_.blocks_per_sm - 2) * 1024;
  }

  Roles one_lane() { return role_of(kernel_.below(made_.warps()), kernel_.one_of({Part::kFirst, Part::kSecond})); }
  Roles one_warp() { return whole_warp(kernel_.below(made_.warps())); }
  Roles some_threads() {
    return kernel_.one_of({one_lane(), one_lane(), one_warp(), made_.everyone(), kernel_.between(1, made_.everyone())});
  }

  Number by_block(auto value) {
    Number number;
    for (unsigned block = 0; block < made_.blocks; ++block) number.by_block.push_back(value(block));
    return number;
  }
  // Every block, though in some launches one is left out.
  Number nearly_all_blocks() {
    if (kernel_.percent(50)) return {1};
    const unsigned missing = launch_.percent(25) ? launch_.below(made_.blocks) : kMostBlocks;
    return by_block([&](unsigned block) { return block != missing; });
  }
  Number few_blocks() {
    const unsigned one = launch_.below(made_.blocks);
    const unsigned other = launch_.below(made_.blocks);
    return by_block([&](unsigned block) { return block == one || block == other; });
  }

  // A step on a fresh word, for the pattern's other steps to copy.
  Step on_new_words(bool in_shared, unsigned count = 1) {
    unsigned& used = in_shared ? made_.shared_words : made_.global_words;
    used += count;
    return {.in_shared = in_shared, .word = {used - count}, .operand = {1}};
  }
  static Step with(Step step, Action action, Roles roles) {
    step.action = action;
    step.roles = roles;
    return step;
  }

  Step wait_on(const Step& word) {
    if (kernel_.percent(10)) return with(word, Action::kTry, some_threads());
    Step wait = with(word, Action::kWaitAtLeast, some_threads());
    if (made_.ragged || kernel_.percent(70)) return wait;
    wait.group = kernel_.one_of({Group::kWarp, Group::kBlock});
    wait.roles = wait.group == Group::kWarp ? one_warp() : made_.everyone();
    return wait;
  }

  void weave(std::vector<Step> steps) {
    size_t position = 0;
    for (Step& step : steps) {
      step.spelling = kernel_.bits();
      if (&step == steps.data() || kernel_.percent(50)) position = kernel_.between(position, made_.steps.size());
      made_.steps.insert(made_.steps.begin() + position++, std::move(step));
    }
  }
  void weave_signal(const Step& signal, const Step& wait) {
    kernel_.percent(65) ? weave({signal, wait}) : weave({wait, signal});
  }

  void flag_in_block() {
    const Step flag = on_new_words(true);
    Step set = with(flag, Action::kStore, one_lane());
    set.enabled = nearly_all_blocks();
    Step wait = wait_on(flag);
    if (wait.group == Group::kThread && kernel_.percent(85)) wait.roles &= ~set.roles;
    weave_signal(set, wait);
  }

  void flag_between_blocks() {
    const Step flags = on_new_words(false, kMostBlocks);
    const int blocks = made_.blocks;
    const int distance = launch_.one_of({-2, -1, -1, 1, 1, 2, 3});
    const bool wraps = launch_.percent(30);
    Step set = with(flags, Action::kStore, one_lane());
    set.word = by_block([&](int block) { return flags.word.fixed + block; });
    set.enabled = nearly_all_blocks();
    Step wait = wait_on(flags);
    wait.word = by_block([&](int block) { return flags.word.fixed + (block + distance + 2 * blocks) % blocks; });
    wait.enabled = by_block([&](int block) { return wraps || (block + distance >= 0 && block + distance < blocks); });
    weave_signal(set, wait);
  }

  void counter() {
    const Step count = on_new_words(kernel_.percent(30));
    const bool all_add = kernel_.percent(30);
    const unsigned each = all_add ? made_.threads : 1;
    const unsigned blocks = count.in_shared ? 1 : launch_.percent(65) ? made_.blocks : launch_.between(1, made_.blocks);
    const unsigned target = each * blocks + launch_.percent(10);
    Step wait = wait_on(count);
    wait.operand = by_block([&](unsigned) { return target; });
    if (kernel_.percent(40)) wait.enabled = few_blocks();
    weave({with(count, Action::kAdd, all_add ? made_.everyone() : one_lane()), wait});
  }

  Step on_contested_word(bool in_shared) {
    Step step = on_new_words(in_shared);
    step.contested = true;
    if (!in_shared) step.enabled = few_blocks();
    return step;
  }

  void critical_section(const std::vector<Step>& locks, const Step& data, Roles roles) {
    std::vector<Step> steps;
    steps.reserve(2 * locks.size() + 1);
    for (const Step& lock : locks) steps.push_back(with(lock, Action::kLock, roles));
    steps.push_back(with(data, Action::kIncrement, roles));
    for (const Step& lock : locks) {
      steps.push_back(with(lock, Action::kStore, roles));
      steps.back().operand = {0};
    }
    for (Step& step : steps) step.enabled = locks[0].enabled;
    if (kernel_.percent(15)) steps.pop_back();
    weave(steps);
  }

  void locks() {
    const bool in_shared = kernel_.percent(25);
    std::vector<Step> locks(kernel_.one_of({1, 1, 2}));
    for (Step& lock : locks) lock = on_contested_word(in_shared);
    const Step data = on_new_words(in_shared);
    critical_section(locks, data, one_lane() | one_lane());
    if (kernel_.percent(50)) return;
    if (kernel_.percent(50)) std::ranges::reverse(locks);
    critical_section(locks, data, one_lane());
  }

  void lock_for_all_lanes() { weave({with(on_new_words(kernel_.percent(40), 2), Action::kLockedAdd, some_threads())}); }

  // A thread has room for only one ticket.
  void ticket_lock() {
    if (std::ranges::count(made_.steps, Action::kTakeTicket, &Step::action) > 0) return;
    const Step tickets = on_contested_word(false);
    Step serving = tickets;
    serving.word = on_new_words(false).word;
    const Roles roles = one_lane() | one_lane();
    weave({with(tickets, Action::kTakeTicket, roles), with(serving, Action::kWaitForTicket, roles),
           with(serving, Action::kAdd, kernel_.percent(80) ? roles : roles & one_lane())});
  }

  // Blocks pass one at a time, forwards, backwards or from the middle.
  void turnstile() {
    Step turn = on_new_words(false);
    turn.contested = true;
    const unsigned start = launch_.percent(60) ? 0 : launch_.below(made_.blocks);
    const bool backwards = launch_.percent(25);
    turn.operand = by_block(
        [&](unsigned block) { return ((backwards ? made_.blocks - 1 - block : block) + start) % made_.blocks; });
    const Roles lane = one_lane();
    weave({with(turn, Action::kWaitEqual, lane), with(turn, Action::kAdd, lane)});
  }

  // A flag that is lowered again, with or without waiting to hear that it was seen.
  void pulse() {
    const Step flag = on_contested_word(kernel_.percent(60));
    Step seen = on_new_words(flag.in_shared);
    seen.enabled = flag.enabled;
    const Roles sender = one_lane();
    const Roles receiver = one_lane();
    std::vector<Step> steps{with(flag, Action::kStore, sender), with(flag, Action::kWaitEqual, receiver)};
    if (kernel_.percent(60)) {
      steps.insert(steps.end(), {with(seen, Action::kStore, receiver), with(seen, Action::kWaitAtLeast, sender)});
    }
    steps.push_back(with(flag, Action::kStore, sender));
    steps.back().operand = {0};
    weave(steps);
  }

  void barrier() {
    if (made_.ragged) {
      for (unsigned count = kernel_.between(2, 4); count > 0; --count) {
        weave({{kernel_.one_of({Action::kBlockBarrier, Action::kWarpBarrier}),
                kernel_.percent(50) ? made_.everyone() : some_threads()}});
      }
      return;
    }
    const unsigned warp = kernel_.below(made_.warps());
    weave({kernel_.one_of<Step>({{Action::kBlockBarrier, made_.everyone()},
                                 {Action::kWarpBarrier, made_.everyone()},
                                 {Action::kWarpBarrier, whole_warp(warp)},
                                 {Action::kPairBarrier, role_of(warp, Part::kFirst) | role_of(warp, Part::kSecond)}})});
  }

  // Each is used once, by two warps.
  void named_barrier() {
    if (made_.warps() == 1) return barrier();
    const unsigned warp = kernel_.below(made_.warps());
    const unsigned other = (warp + kernel_.between(1, made_.warps() - 1)) % made_.warps();
    const Step barrier{.word = {++named_barriers_}, .operand = {kernel_.percent(70) ? 2 : made_.warps()}};
    Step first = with(barrier, kernel_.one_of({Action::kNamedArrive, Action::kNamedSync}), whole_warp(warp));
    first.enabled = nearly_all_blocks();
    weave({first, with(barrier, Action::kNamedSync, whole_warp(other)), {Action::kBlockBarrier, made_.everyone()}});
  }

  Random kernel_;
  Random launch_;
  Program made_;
  unsigned named_barriers_ = 0;
};

}  // namespace

Program generate(uint64_t seed) { return Generator(seed).program(); }

}  // namespace gridlock::generated
