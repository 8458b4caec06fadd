#include "schedule/policy.h"

#include <fmt/core.h>

namespace gridlock::schedule {
namespace {

using Form = Arrangement::Form;
using Temper = Policy::Temper;

constexpr uint16_t kAlways = 256;

Temper always(std::initializer_list<Kind> kinds, Temper temper = {}) {
  for (const Kind kind : kinds) temper.chances[static_cast<size_t>(kind)] = kAlways;
  return temper;
}

// The lowest seeds are the harsh schedules that find most of what there is to find.
std::optional<Temper> harsh_temper(uint64_t seed) {
  using enum Kind;
  switch (seed) {
      // clang-format off
    case 0: return always({kPlacement}, {.form = Form::kReversed});
    case 1: return always({kOvertake, kStart, kWarps}, {.form = Form::kReversed});
    case 2: return always({kPlacement, kEarlyGrid, kSwitch}, {.armed = kAlways, .form = Form::kShuffled});
    case 3: return always({kPlacement, kLateGrid, kLateCopy, kLateBlock}, {.form = Form::kOneLast, .victim = Temper::Victim::kFirst});
    case 4: return always({kCatchUp, kLateBlock}, {.victim = Temper::Victim::kLast});
    case 5: return always({kOvertake, kLanes}, {.armed = kAlways});
    default: return std::nullopt;
      // clang-format on
  }
}

// As in PCT, a bug needs few warps held at the right places, and holding all of them hides it again. How few depends
// on the program, so seeds differ in it. As in swarm testing, each also leaves some kinds out altogether.
Temper random_temper(uint64_t salt) {
  const auto one_of = [&](std::initializer_list<uint16_t> chances) {
    salt = scramble(salt, 0);
    return chances.begin()[salt % chances.size()];
  };
  Temper temper{.armed = one_of({32, 64, 128, kAlways, kAlways})};
  for (uint16_t& chance : temper.chances) chance = one_of({0, 0, 128, kAlways});
  const auto chance_of = [&](Kind kind) -> uint16_t& { return temper.chances[static_cast<size_t>(kind)]; };
  chance_of(Kind::kPlacement) = one_of({0, 128, kAlways, kAlways});
  chance_of(Kind::kCatchUp) = one_of({0, 0, 32, 128, kAlways});
  chance_of(Kind::kHold) = one_of({0, 4, 16, 32, 64, 128, kAlways});
  chance_of(Kind::kSwitch) = one_of({0, 0, 0, 32, 128, kAlways});
  chance_of(Kind::kLanes) = one_of({0, 0, 32, 128});
  return temper;
}

}  // namespace

std::string Decision::name() const { return fmt::format("{}:{:06x}", name_of(kind), draw >> 40); }

Policy::Policy(const Schedule& schedule, Listener listener, std::optional<Focus> focus)
    : salt_(scramble(scramble(schedule.seed, 0), static_cast<uint64_t>(schedule.order))),
      temper_(harsh_temper(schedule.seed).value_or(random_temper(salt_))),
      listener_(std::move(listener)),
      focus_(std::move(focus)) {
  if (schedule.decisions) only_.emplace(schedule.decisions->begin(), schedule.decisions->end());
  if (schedule.order == Order::kAny) return;
  for (const Kind kind : {Kind::kPlacement, Kind::kOvertake}) temper_.chances[static_cast<size_t>(kind)] = 0;
}

Policy Policy::plain(bool tells) const {
  return Policy({.decisions = std::vector<std::string>()}, tells ? listener_ : nullptr);
}

std::optional<Decision> Policy::decide(Kind kind, std::initializer_list<uint64_t> place, uint64_t rarity) const {
  const uint16_t chance = temper_.chances[static_cast<size_t>(kind)];
  if (chance == 0) return std::nullopt;
  uint64_t hash = scramble(salt_, static_cast<uint64_t>(kind));
  for (const uint64_t part : place) hash = scramble(hash, part);
  if (hash % (kAlways * rarity) >= chance) return std::nullopt;
  const Decision decision{kind, scramble(hash, 0)};
  if (only_ && !only_->contains(name_of(kind)) && !only_->contains(decision.name())) return std::nullopt;
  return decision;
}

Arrangement Policy::arrange(Decision decision, uint64_t count) const {
  constexpr std::array kForms = {Form::kReversed, Form::kShuffled, Form::kShuffled, Form::kOneLast};
  const Form form = temper_.form.value_or(kForms[decision.draw % kForms.size()]);
  return {form, form == Form::kOneLast ? victim(decision, count) : decision.draw};
}

// The first and the last are most often the ones with a special job.
uint64_t Policy::victim(Decision decision, uint64_t count) const {
  const uint64_t draw = scramble(decision.draw, 0);
  const bool is_free = temper_.victim == Temper::Victim::kAny;
  if (is_free ? draw % 4 == 0 : temper_.victim == Temper::Victim::kFirst) return 0;
  return is_free && draw % 4 != 1 ? draw / 4 % count : count - 1;
}

uint64_t Policy::armed_points(uint64_t launch) const {
  uint64_t points = 0;
  for (uint64_t bit = 0; temper_.armed != 0 && bit < 64; ++bit) {
    if (scramble(scramble(~salt_, launch), bit) % kAlways < temper_.armed) points |= uint64_t{1} << bit;
  }
  return points;
}

}  // namespace gridlock::schedule
