#include "generated/model.h"

#include <algorithm>
#include <utility>

namespace gridlock::generated {
namespace {

constexpr size_t kMostStates = 2000;
constexpr unsigned kBarriers = 16;

struct Thread {
  uint8_t next = 0;
  uint8_t ticket = 0;

  auto operator<=>(const Thread&) const = default;
};

struct Block {
  bool placed = false;
  std::vector<Thread> threads;  // by role
  std::vector<uint32_t> shared;
  std::vector<uint8_t> arrivals;  // by named barrier

  auto operator<=>(const Block&) const = default;
};

struct State {
  std::vector<uint32_t> global;
  std::vector<Block> blocks;

  auto operator<=>(const State&) const = default;
};

bool is_barrier(const Step& step) { return step.action >= Action::kBlockBarrier; }

// The moves of one block, in one state.
class Moves {
 public:
  Moves(const Program& program, State& state, unsigned index)
      : program_(program), global_(state.global), block_(state.blocks[index]), index_(index) {}

  [[nodiscard]] unsigned roles() const { return block_.threads.size(); }
  [[nodiscard]] bool placed() const { return block_.placed; }
  [[nodiscard]] bool resident() const { return placed() && live() != 0; }

  // Null unless the thread is running.
  [[nodiscard]] const Step* step_of(unsigned role) const {
    const unsigned next = block_.threads[role].next;
    return placed() && next < program_.steps.size() ? &program_.steps[next] : nullptr;
  }

  [[nodiscard]] bool has_exited_warp() const {
    for (unsigned warp = 0; warp < program_.warps(); ++warp) {
      if ((live() & whole_warp(warp)) == 0) return true;
    }
    return false;
  }

  void place() {
    block_.placed = true;
    for (unsigned role = 0; role < roles(); ++role) skip_others_steps(role);
  }

  // False if the thread must wait. A poll that fails changes nothing, so under a fair schedule it is no move at all.
  bool take_step(unsigned role) {
    const Step& step = *step_of(role);
    const Roles movers = is_barrier(step) ? released_by_barrier(step, role) : released_by_memory(step, role);
    for (unsigned mover = 0; mover < roles(); ++mover) {
      if ((movers >> mover & 1) == 0) continue;
      global_[kTallyWord] += lanes_in(mover);
      ++block_.threads[mover].next;
      skip_others_steps(mover);
    }
    return movers != 0;
  }

 private:
  Roles standing_at(auto matches) const {
    Roles found = 0;
    for (unsigned role = 0; role < roles(); ++role) {
      if (step_of(role) != nullptr && matches(*step_of(role))) found |= 1U << role;
    }
    return found;
  }

  [[nodiscard]] Roles live() const {
    return standing_at([](const Step&) { return true; });
  }

  // The live threads of `members`, if all of them have come to a step like this one.
  [[nodiscard]] Roles gathered(Roles members, const Step& step) const {
    const Roles here = standing_at([&](const Step& other) {
      return is_barrier(step) ? other.action == step.action && other.word.fixed == step.word.fixed : &other == &step;
    });
    return (members & live() & ~here) == 0 ? members & here : 0;
  }

  Roles released_by_barrier(const Step& step, unsigned role) {
    const unsigned warp = role / kParts;
    switch (step.action) {
      case Action::kBlockBarrier:
        return gathered(program_.everyone(), step);
      case Action::kWarpBarrier:
        return gathered(whole_warp(warp), step);
      case Action::kPairBarrier:
        return gathered(role_of(warp, Part::kFirst) | role_of(warp, Part::kSecond), step);
      case Action::kNamedArrive: {
        const Roles arriving = gathered(whole_warp(warp), step);
        block_.arrivals[step.word.fixed] += arriving != 0;
        return arriving;
      }
      default:
        return released_by_count(step);
    }
  }

  [[nodiscard]] Roles released_by_count(const Step& step) const {
    Roles waiting = 0;
    unsigned warps = block_.arrivals[step.word.fixed];
    for (unsigned warp = 0; warp < program_.warps(); ++warp) {
      const Roles here = gathered(whole_warp(warp), step);
      waiting |= here;
      warps += here != 0;
    }
    return warps >= step.operand.in(index_) ? waiting : 0;
  }

  Roles released_by_memory(const Step& step, unsigned role) {
    if (!access(step, role)) return 0;
    if (step.group == Group::kThread) return 1U << role;
    return gathered(step.group == Group::kWarp ? whole_warp(role / kParts) : program_.everyone(), step);
  }

  bool access(const Step& step, unsigned role) {
    uint32_t& word = (step.in_shared ? block_.shared : global_).at(step.word.in(index_));
    const uint32_t operand = step.operand.in(index_);
    uint8_t& ticket = block_.threads[role].ticket;
    switch (step.action) {
      case Action::kWaitAtLeast:
        return word >= operand;
      case Action::kWaitEqual:
        return word == operand;
      case Action::kWaitForTicket:
        return word == ticket;
      case Action::kLock:
        return std::exchange(word, 1) == 0;
      case Action::kTry:
        return true;
      case Action::kStore:
        word = operand;
        return true;
      case Action::kTakeTicket:
        ticket = word++;
        return true;
      default:
        word += lanes_in(role);
        return true;
    }
  }

  [[nodiscard]] unsigned lanes_in(unsigned role) const {
    if (static_cast<Part>(role % kParts) != Part::kCrowd) return 1;
    return std::min(32U, program_.threads - role / kParts * 32) - 2;
  }

  void skip_others_steps(unsigned role) {
    while (const Step* step = step_of(role)) {
      if ((step->roles >> role & 1) != 0 && step->enabled.in(index_) != 0) return;
      ++block_.threads[role].next;
    }
    block_.threads[role].ticket = 0;
  }

  const Program& program_;
  std::vector<uint32_t>& global_;
  Block& block_;
  unsigned index_;
};

// Moves that commute with all others, and that nothing can forbid once they are allowed, are made at once. Only steps
// on contested words, and placement in any order, branch.
class Search {
 public:
  Search(const Program& program, Order order, unsigned capacity)
      : program_(program), order_(order), capacity_(capacity) {}

  Judgement run() {
    const Block queued{.threads = std::vector<Thread>(program_.warps() * kParts),
                       .shared = std::vector<uint32_t>(program_.shared_words),
                       .arrivals = std::vector<uint8_t>(kBarriers)};
    reach({std::vector<uint32_t>(program_.global_words), std::vector(program_.blocks, queued)});
    while (!open_.empty()) {
      if (seen_.size() > kMostStates) return {Verdict::kTooLarge};
      State state = *open_.back();
      open_.pop_back();
      if (!branch_from(state)) note_end(state);
    }
    if (unspecified_) return {Verdict::kUnspecified};
    const Verdict if_some_hang = memories_.empty() ? Verdict::kAlwaysHangs : Verdict::kDependsOnSchedule;
    return {causes_.empty() ? Verdict::kAlwaysPasses : if_some_hang, memories_, causes_};
  }

 private:
  bool can_place(State& state, unsigned block) const {
    if (state.blocks[block].placed) return false;
    unsigned resident = 0;
    for (unsigned other = 0; other < program_.blocks; ++other) resident += Moves(program_, state, other).resident();
    return resident < capacity_ && (order_ == Order::kAny || block == 0 || state.blocks[block - 1].placed);
  }

  bool make_certain_moves(State& state) const {
    bool moved = false;
    for (unsigned block = 0; block < program_.blocks; ++block) {
      Moves moves(program_, state, block);
      if (order_ == Order::kIndex && can_place(state, block)) {
        moves.place();
        moved = true;
      }
      for (unsigned role = 0; role < moves.roles(); ++role) {
        while (moves.step_of(role) != nullptr && !moves.step_of(role)->contested && moves.take_step(role)) moved = true;
      }
    }
    return moved;
  }

  void reach(State state) {
    while (make_certain_moves(state)) {
    }
    const auto [kept, is_new] = seen_.insert(std::move(state));
    if (is_new) open_.push_back(&*kept);
  }

  // False if nothing can move.
  bool branch_from(State& state) {
    bool moved = false;
    State next = state;
    const auto keep = [&] {
      reach(std::exchange(next, state));
      moved = true;
    };
    for (unsigned block = 0; block < program_.blocks; ++block) {
      if (can_place(state, block)) {
        Moves(program_, next, block).place();
        keep();
      }
      for (unsigned role = 0; role < program_.warps() * kParts; ++role) {
        Moves moves(program_, next, block);
        if (moves.step_of(role) != nullptr && moves.take_step(role)) keep();
      }
    }
    return moved;
  }

  void note_end(State& state) {
    std::set<std::string> causes;
    for (unsigned block = 0; block < program_.blocks; ++block) {
      const Moves moves(program_, state, block);
      if (!moves.placed()) causes.insert("residency");
      for (unsigned role = 0; role < moves.roles(); ++role) {
        const Step* step = moves.step_of(role);
        if (step == nullptr) continue;
        if (!is_barrier(*step)) causes.insert("no-signal");
        if (is_barrier(*step) || step->group != Group::kThread) causes.insert("barrier");
        unspecified_ |= step->action == Action::kNamedSync && moves.has_exited_warp();
      }
    }
    if (causes.empty()) memories_.insert(state.global);
    causes_.merge(causes);
  }

  const Program& program_;
  Order order_;
  unsigned capacity_;
  std::set<State> seen_;
  std::vector<const State*> open_;
  std::set<std::vector<uint32_t>> memories_;
  std::set<std::string> causes_;
  bool unspecified_ = false;
};

}  // namespace

Judgement judge(const Program& program, Order order) {
  Judgement judgement = Search(program, order, program.sms * program.blocks_per_sm).run();
  if (judgement.causes.contains("residency") &&
      Search(program, Order::kIndex, program.blocks).run().verdict == Verdict::kAlwaysPasses) {
    judgement.causes = {"residency"};
  }
  return judgement;
}

}  // namespace gridlock::generated
