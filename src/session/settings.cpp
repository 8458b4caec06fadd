#include "session/settings.h"

#include <fmt/format.h>

#include "session/variables.h"
#include "support/error.h"
#include "support/text.h"

namespace gridlock::session {
namespace {

void for_each_schedule_field(auto& settings, auto visit) {
  visit("GRIDLOCK_SEED", settings.seed);
  visit("GRIDLOCK_ORDER", settings.order);
  visit("GRIDLOCK_DECISIONS", settings.decisions);
  visit("GRIDLOCK_TELLS", settings.tells);
  visit("GRIDLOCK_KERNEL", settings.kernel);
  visit("GRIDLOCK_REHEARSALS", settings.rehearsals);
}

void for_each_field(auto& settings, auto visit) {
  visit("GRIDLOCK_GPU", settings.gpu);
  visit("GRIDLOCK_DEVICES", settings.devices);
  visit("GRIDLOCK_JOBS", settings.jobs);
  for_each_schedule_field(settings, visit);
  visit("GRIDLOCK_CHECKS", settings.checks);
  visit("GRIDLOCK_PROFILES", settings.profiles);
  visit("GRIDLOCK_COUNTS_EXACTLY", settings.counts_exactly);
  visit("GRIDLOCK_CACHE", settings.cache);
  visit("GRIDLOCK_COMPILER", settings.compiler);
  visit(kTimelineVariable, settings.timeline);
}

std::string to_text(const std::string& text) { return text; }
std::string to_text(unsigned count) { return std::to_string(count); }
std::string to_text(std::optional<uint64_t> number) { return number ? std::to_string(*number) : ""; }
std::string to_text(Order order) { return std::string(name_of(order)); }
std::string to_text(bool on) { return on ? "1" : ""; }
std::string to_text(const std::optional<std::vector<std::string>>& decisions) {
  return decisions ? schedule::decisions_text(*decisions) : "";
}
std::string to_text(const std::vector<std::string>& words) { return fmt::to_string(fmt::join(words, ",")); }
std::string to_text(const std::vector<schedule::Schedule>& schedules) {
  std::vector<std::string> words;
  words.reserve(schedules.size());
  for (const schedule::Schedule& one : schedules) words.push_back(fmt::format("{}:{}", one.seed, name_of(one.order)));
  return to_text(words);
}

auto appender(std::vector<std::string>& variables) {
  return [&](const char* name, const auto& field) { variables.push_back(fmt::format("{}={}", name, to_text(field))); };
}

// Each returns whether the text is well formed.
bool parse(std::string_view text, std::assignable_from<std::string_view> auto&& field) {
  field = text;
  return true;
}

bool parse(std::string_view text, unsigned& count) {
  count = whole_number<unsigned>(text).value_or(0);
  return count > 0;
}

bool parse(std::string_view text, std::optional<uint64_t>& number) {
  number = whole_number<uint64_t>(text);
  return number.has_value();
}

bool parse(std::string_view text, bool& on) {
  on = text == to_text(true);
  return on;
}

bool parse(std::string_view text, std::optional<std::vector<std::string>>& decisions) {
  decisions = schedule::parse_decisions(text);
  return decisions.has_value();
}

bool parse(std::string_view text, Order& order) {
  order = text == to_text(Order::kAny) ? Order::kAny : Order::kIndex;
  return text == to_text(order);
}

bool parse(std::string_view text, std::vector<std::string>& words) {
  for (const std::string_view word : pieces_of(text, ',')) words.emplace_back(word);
  return true;
}

bool parse(std::string_view text, std::vector<schedule::Schedule>& schedules) {
  for (const std::string_view word : pieces_of(text, ',')) {
    const size_t colon = word.find(':');
    const std::optional<uint64_t> seed = whole_number<uint64_t>(word.substr(0, colon));
    if (!seed || !parse(word.substr(colon + 1), schedules.emplace_back(schedule::Schedule{*seed}).order)) return false;
  }
  return true;
}

}  // namespace

Settings Settings::from_environment() {
  Settings settings;
  for_each_field(settings, [](const char* name, auto& field) {
    const std::string text = inherited_variable(name);
    if (!text.empty() && !parse(text, field)) {
      throw InputError(fmt::format("{} has the malformed value '{}'; leave it as gridlock sets it", name, text));
    }
  });
  return settings;
}

std::vector<std::string> Settings::to_environment() const {
  std::vector<std::string> variables;
  for_each_field(*this, appender(variables));
  return variables;
}

std::vector<std::string> Settings::schedule_environment() const {
  std::vector<std::string> variables;
  for_each_schedule_field(*this, appender(variables));
  return variables;
}

}  // namespace gridlock::session
