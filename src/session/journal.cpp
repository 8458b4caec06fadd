#include "session/journal.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "report/console.h"
#include "report/report.h"
#include "session/encoding.h"
#include "session/mailbox.h"
#include "session/variables.h"
#include "support/signals.h"

namespace gridlock::session {
namespace {

report::LaunchCounter* post(Mailbox* mailbox, Topic topic, std::string_view body = {}) {
  return mailbox == nullptr ? nullptr : mailbox->post(topic, body);
}

void flush_unless_held(FILE* file, std::ostream& stream) {
  if (ftrylockfile(file) != 0) return;
  stream.flush();
  fflush(file);
  funlockfile(file);
}

}  // namespace

Journal::Journal() : mailbox_(Mailbox::open(inherited_variable(kMailboxVariable))) {}

Journal::~Journal() = default;

Journal& Journal::instance() {
  static Journal& journal = *new Journal;
  return journal;
}

void Journal::distrust(const std::string& kernel, const std::string& skipped) {
  const std::lock_guard guard(mutex_);
  distrusted_.try_emplace(kernel, skipped);
}

report::Finding Journal::qualified(report::Finding finding) {
  using enum report::Cause;
  constexpr std::array kRestOnData{kNoSignal, kEndlessLoop, kBarrier, kOutOfBounds, kMisaligned, kUninit};
  const std::lock_guard guard(mutex_);
  const auto skipped = distrusted_.find(finding.kernel);
  if (skipped == distrusted_.end() || std::ranges::count(kRestOnData, finding.cause) == 0) return finding;
  finding.message = "without the results of " + skipped->second + ", which could not be run, " + finding.message;
  finding.cause = kUnsupported;
  finding.help.clear();
  return finding;
}

void Journal::finding(const report::Finding& found) {
  if (ends_at_finding_) _exit(EXIT_FAILURE);
  const report::Finding finding = qualified(found);
  if (post(mailbox_.get(), Topic::kFinding, encode(finding)) != nullptr) return;
  report::Console().print(finding, report::Role::kFinding);
}

void Journal::note(const report::Finding& note) {
  if (ends_at_finding_) _exit(EXIT_FAILURE);
  if (post(mailbox_.get(), Topic::kNote, encode(note)) != nullptr) return;
  report::Console().print(note, report::Role::kNote);
}

report::LaunchCounter& Journal::launch_counter(const report::LaunchRecord& launch) {
  static report::LaunchCounter unlisted;
  report::LaunchCounter* counter = post(mailbox_.get(), Topic::kLaunch, encode(launch));
  return counter != nullptr ? *counter : unlisted;
}

void Journal::context_switched(uint64_t saved_bytes) {
  static report::LaunchCounter* const switches = post(mailbox_.get(), Topic::kContextSwitches);
  static report::LaunchCounter* const bytes = post(mailbox_.get(), Topic::kSavedBytes);
  if (switches == nullptr || bytes == nullptr) return;
  ++*switches;
  *bytes += saved_bytes;
}

void Journal::progress(std::string_view text) { post(mailbox_.get(), Topic::kProgress, text); }

void Journal::event(const schedule::Event& event) {
  post(mailbox_.get(), Topic::kEvent, event.name + ' ' + event.text);
}

void Journal::profile(uint64_t number, const report::LaunchRecord& like, const report::Profile& profile) {
  post(mailbox_.get(), Topic::kProfile, std::to_string(number) + ' ' + encode(like, profile));
}

void Journal::answer_with(std::function<std::optional<report::Finding>()> describe) {
  if (!mailbox_) return;
  thread_without_signals([this, describe = std::move(describe), seen = mailbox_->questions()]() mutable {
    for (;;) {
      seen = mailbox_->await_question(seen);
      const auto standing = describe();
      mailbox_->post(Topic::kAnswer, standing ? encode(*standing) : "");
    }
  }).detach();
  mailbox_->post(Topic::kListening, {});
}

void Journal::end_process() {
  post(mailbox_.get(), Topic::kEnded);
  flush_unless_held(stdout, std::cout);
  flush_unless_held(stderr, std::clog);
  _exit(report::exit_status_of(report::Outcome::kHang));
}

}  // namespace gridlock::session
