#include "checks/race_log.h"

#include <fmt/core.h>

#include "checks/race_wording.h"

namespace gridlock::checks {
namespace {

// Without host debug information, copies differ by where they are called from.
SourceLine identity_of(const Task& task, const Record& record) {
  const SourceLine line = line_of(task, record);
  return line != SourceLine{} ? line : SourceLine{.file = fmt::format("{}", task.call.site)};
}

}  // namespace

// The engine keeps every program that has run, so the address of a site is never reused.
const void* RaceLog::origin_of(const Record& record) const {
  const Task& task = timeline_.task(record.task);
  return task.program ? &task.program->info().sites[record.site] : task.call.site;
}

void RaceLog::add(const Conflict& conflict, bool same_value, const std::function<std::string()>& describe_memory) {
  Tally::Entry*& entry = entries_[{origin_of(conflict.earlier), origin_of(conflict.later), same_value}];
  if (entry == nullptr) {
    entry = &tally_.entry(identity_of(timeline_.task(conflict.earlier.task), conflict.earlier),
                          identity_of(timeline_.task(conflict.later.task), conflict.later), same_value);
  }
  if (entry->count++ == 0) entry->finding = describe_race(timeline_, conflict, describe_memory(), same_value);
}

}  // namespace gridlock::checks
