#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "report/sink.h"
#include "schedule/schedule.h"

namespace gridlock::report {
struct Profile;
}

namespace gridlock::session {

class Mailbox;

// A process's line to the supervisor. What it is told is in shared memory by the time the call returns, so it
// survives a crash, _exit, fork or the closing of descriptors. With no supervisor it prints to standard error.
class Journal : public report::Sink {
 public:
  // This process's journal: connected at the first call, and never destroyed.
  static Journal& instance();

  void finding(const report::Finding& finding) override;
  void note(const report::Finding& note) override;
  [[nodiscard]] report::LaunchCounter& launch_counter(const report::LaunchRecord& launch) override;
  void context_switched(uint64_t saved_bytes) override;
  void distrust(const std::string& kernel, const std::string& skipped) override;
  void progress(std::string_view text) override;

  void event(const schedule::Event& event);
  // Replaces this process's last profile with that number.
  void profile(uint64_t number, const report::LaunchRecord& like, const report::Profile& profile);

  // For a copy of the process whose findings do not count: from now on, a finding or note only ends it.
  void end_at_first_finding() { ends_at_finding_ = true; }

  // Starts a thread that calls `describe` whenever the supervisor asks where things stand (--time-limit, Ctrl-C).
  // It has two seconds to answer, with nothing if the device is idle. Call this once, at the first launch.
  void answer_with(std::function<std::optional<report::Finding>()> describe);

  // Ends this process alone, after a hang has been journalled. Flushes the stdio streams that no thread holds.
  [[noreturn]] void end_process();

 private:
  Journal();
  ~Journal() override;

  [[nodiscard]] report::Finding qualified(report::Finding finding);

  std::mutex mutex_;
  std::map<std::string, std::string> distrusted_;
  std::unique_ptr<Mailbox> mailbox_;  // null without a supervisor
  bool ends_at_finding_ = false;
};

}  // namespace gridlock::session
