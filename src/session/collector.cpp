#include "session/collector.h"

#include <algorithm>

#include "session/encoding.h"

namespace gridlock::session {

Collector::Collector(Options options) : options_(std::move(options)) {}

std::string Collector::variable() const { return std::string(kMailboxVariable) + '=' + mailbox_->address(); }

void Collector::collect() {
  for (const Mailbox::Message& message : mailbox_->take()) receive(message);
}

void Collector::receive(const Mailbox::Message& message) {
  switch (message.topic) {
    case Topic::kFinding:
      add_finding(decode_finding(message.body));
      break;
    case Topic::kNote:
      add_note(decode_finding(message.body));
      break;
    case Topic::kLaunch:
      launches_.push_back(message);
      break;
    case Topic::kContextSwitches:
    case Topic::kSavedBytes:
      switches_.push_back(message);
      break;
    case Topic::kProgress:
      if (options_.console != nullptr) options_.console->progress(message.body);
      break;
    case Topic::kListening:
      listeners_.insert(message.sender);
      break;
    case Topic::kAnswer:
      asked_.erase(message.sender);
      if (!message.body.empty()) add_note(decode_finding(message.body));
      break;
    case Topic::kEvent: {
      const size_t space = message.body.find(' ');
      events_.push_back({std::string(message.body.substr(0, space)), std::string(message.body.substr(space + 1))});
      break;
    }
    case Topic::kProfile: {
      const size_t space = message.body.find(' ');
      profiles_[{message.sender, message.body.substr(0, space)}] = message.body.substr(space + 1);
      break;
    }
    case Topic::kEnded:
      ended_.insert(message.sender);
      break;
  }
}

void Collector::add_finding(report::Finding finding) {
  if (options_.suppressions.cover(finding)) return;
  finding.replay = options_.replay;
  if (options_.allowed.contains(finding.cause)) {
    add_note(finding);
  } else if (report_.add_finding(finding) && options_.console != nullptr) {
    options_.console->print(finding, report::Role::kFinding);
  }
}

void Collector::add_note(const report::Finding& note) {
  if (options_.suppressions.cover(note)) return;
  if (report_.add_note(note) && options_.console != nullptr) options_.console->print(note, report::Role::kNote);
}

void Collector::ask() {
  collect();
  asked_ = listeners_;
  mailbox_->ask();
}

bool Collector::awaits_answers() const {
  return std::ranges::any_of(asked_, [](pid_t process) { return kill(process, 0) == 0; });
}

report::Report Collector::finish() {
  collect();
  for (const Mailbox::Message& launch : launches_) report_.add_launches(decode_launch(launch.body), *launch.counter);
  for (const auto& [key, body] : profiles_) {
    auto [like, profile] = decode_profile(body);
    report_.add_profile(like, std::move(profile));
  }
  for (const Mailbox::Message& total : switches_) {
    (total.topic == Topic::kSavedBytes ? report_.context_switches.saved_bytes : report_.context_switches.count) +=
        *total.counter;
  }
  return std::move(report_);
}

}  // namespace gridlock::session
