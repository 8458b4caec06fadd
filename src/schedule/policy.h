#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <set>

#include "schedule/arrangement.h"
#include "schedule/focus.h"
#include "schedule/schedule.h"

namespace gridlock::schedule {

struct Decision {
  Kind kind;
  uint64_t draw;  // random bits for its details

  [[nodiscard]] std::string name() const;
};

// Makes every choice of a seeded run. Each answer is a hash of the seed and of the place that asks, and of nothing
// that was asked before, so leaving one decision out does not change the others.
class Policy {
 public:
  using Listener = std::function<void(const Event&)>;

  explicit Policy(const Schedule& schedule, Listener listener = {}, std::optional<Focus> focus = {});

  [[nodiscard]] const std::optional<Focus>& focus() const { return focus_; }
  // One that takes no decision. It has the same listener, if it `tells`.
  [[nodiscard]] Policy plain(bool tells) const;

  // Whether to depart from the plain schedule at `place`. That is `rarity` times less likely than is usual for its
  // kind.
  [[nodiscard]] std::optional<Decision> decide(Kind kind, std::initializer_list<uint64_t> place,
                                               uint64_t rarity = 1) const;
  // For a decision about the order of `count` things.
  [[nodiscard]] Arrangement arrange(Decision decision, uint64_t count) const;
  // For a decision about one of them.
  [[nodiscard]] uint64_t victim(Decision decision, uint64_t count) const;
  // A bit for each preemption point of a launch, modulo 64: those at which its warps are to ask.
  [[nodiscard]] uint64_t armed_points(uint64_t launch) const;

  [[nodiscard]] bool has_listener() const { return listener_ != nullptr; }
  void tell(const Event& event) const { listener_(event); }

  // What a seed tends to do. Chances are in 256ths.
  struct Temper {
    enum class Victim : uint8_t { kAny, kFirst, kLast };

    std::array<uint16_t, kKinds> chances{};
    uint16_t armed = 0;
    std::optional<Arrangement::Form> form;  // if not, each decision has its own
    Victim victim = Victim::kAny;
  };

 private:
  uint64_t salt_;
  Temper temper_;
  std::optional<std::set<std::string, std::less<>>> only_;
  Listener listener_;
  std::optional<Focus> focus_;
};

}  // namespace gridlock::schedule
