#pragma once

#include "explore/runner.h"

namespace gridlock::explore {

// What makes two findings the same one, in runs that differ.
struct Symptom {
  report::Cause cause;
  std::string kernel;
  std::string file;
  uint32_t line = 0;

  static Symptom of(const report::Finding& finding);
  auto operator<=>(const Symptom&) const = default;

  // Null if the trial does not show it, or shows it only by its exit status.
  [[nodiscard]] const report::Finding* finding_in(const Trial& trial) const;
  [[nodiscard]] bool shows_in(const Trial& trial) const;
};

// Repeats a failed run with parts of its schedule left out.
class Shrinker {
 public:
  Shrinker(Runner& runner, supervisor::Plan plan, Symptom symptom, Trial trial);

  // Whether it also fails with its blocks placed in index order. If so, they stay that way.
  bool survives_index_placement();
  // Leaves out every decision that the failure does not need, or as many as it can by `deadline`.
  void shrink(Clock::time_point deadline);

  // The simplest run so far that fails in the same way.
  [[nodiscard]] const Trial& trial() const { return trial_; }
  // What happens in it, for a person. Empty before `shrink`.
  [[nodiscard]] std::vector<report::Fact> story() const;

 private:
  using Decisions = std::vector<std::string>;

  bool fails_with(std::optional<Decisions> decisions);
  [[nodiscard]] Decisions decisions_taken() const;

  Runner& runner_;
  supervisor::Plan plan_;
  Symptom symptom_;
  Trial trial_;
  bool told_ = false;  // whether `trial_` has its events
  bool repeats_ = true;
};

}  // namespace gridlock::explore
