#include "checks/checks.h"

#include <algorithm>

#include "checks/leaks.h"
#include "checks/races.h"
#include "checks/uninit.h"

namespace gridlock::checks {
namespace {

bool asks_for(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& given) { return given == name || given == "all"; });
}

}  // namespace

bool Checks::watch_kernels(const std::vector<std::string>& names) {
  return asks_for(names, "races") || asks_for(names, "uninit");
}

Checks::Checks(device::Context& context, const std::vector<std::string>& names) {
  const engine::Lock lock = context.lock();
  if (asks_for(names, "races")) checkers_.push_back(std::make_unique<Races>(context.memory(), context.sink()));
  if (asks_for(names, "uninit")) checkers_.push_back(std::make_unique<Uninit>(context.memory(), context.sink()));
  for (const auto& checker : checkers_) context.engine().add_observer(*checker);
  if (asks_for(names, "leaks")) checkers_.push_back(std::make_unique<Leaks>(context.memory(), context.sink()));
  for (const auto& checker : checkers_) context.queues().add_observer(*checker);
}

Checks::~Checks() = default;

void Checks::report() {
  for (const auto& checker : checkers_) checker->report();
}

void Checks::exiting() {
  for (const auto& checker : checkers_) checker->exiting();
}

}  // namespace gridlock::checks
