#include "explore/rehearsal.h"

#include <algorithm>

#include "schedule/focus.h"
#include "support/text.h"

namespace gridlock::explore {

size_t processes_in_focus(const Trial& trial) {
  return std::ranges::count(trial.events, schedule::kFocusEvent, &schedule::Event::name);
}

std::vector<Rehearsal> rehearse(Runner& runner, const supervisor::Plan& plan, const Trial& model) {
  std::vector<std::vector<std::string>> hashes(plan.rehearsals.size());  // one from each process
  runner.start(plan, model.schedule, [&](const Trial& trial) {
    for (const auto& [name, text] : trial.events) {
      const size_t space = text.find(' ');
      const size_t index = whole_number<size_t>(text.substr(0, space)).value_or(hashes.size());
      if (name == schedule::kRehearsalEvent && index < hashes.size()) hashes[index].push_back(text.substr(space + 1));
    }
  });
  runner.finish_all();

  std::vector<Rehearsal> rehearsals(hashes.size());
  for (size_t index = 0; index < hashes.size(); ++index) {
    if (std::ranges::any_of(hashes[index], &std::string::empty)) {
      rehearsals[index].ending = Rehearsal::Ending::kTrouble;
    } else if (hashes[index].size() == processes_in_focus(model)) {
      rehearsals[index].ending = Rehearsal::Ending::kClean;
      std::ranges::sort(hashes[index]);
      for (const std::string& hash : hashes[index]) rehearsals[index].memory += hash + ' ';
    }
  }
  return rehearsals;
}

}  // namespace gridlock::explore
