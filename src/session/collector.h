#pragma once

#include <sys/types.h>

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "report/console.h"
#include "report/report.h"
#include "report/suppressions.h"
#include "schedule/schedule.h"
#include "session/mailbox.h"

namespace gridlock::session {

// The supervisor's end of the journal: it merges what all the program's processes say into one report.
class Collector {
 public:
  struct Options {
    std::set<report::Cause> allowed;     // these become notes
    std::vector<std::string> replay;     // the command that repeats this run
    report::Console* console = nullptr;  // if set, everything is printed as it arrives
    report::Suppressions suppressions;
  };

  explicit Collector(Options options);

  // NAME=VALUE, by which the program's processes find this collector.
  [[nodiscard]] std::string variable() const;

  // Reads what has arrived.
  void collect();
  void add_note(const report::Finding& note);

  // Asks every process that has launched a kernel where it stands. The answers become notes.
  void ask();
  [[nodiscard]] bool awaits_answers() const;

  // Whether this process ended itself because of a hang.
  [[nodiscard]] bool ended_by_hang(pid_t process) const { return ended_.contains(process); }

  // What a seeded run has told of itself, oldest first.
  [[nodiscard]] const std::vector<schedule::Event>& events() const { return events_; }

  // Call it once, when no process is left.
  report::Report finish();

 private:
  void receive(const Mailbox::Message& message);
  void add_finding(report::Finding finding);

  Options options_;
  std::unique_ptr<Mailbox> mailbox_ = Mailbox::create();
  report::Report report_;
  std::vector<Mailbox::Message> launches_;
  std::map<std::pair<pid_t, std::string_view>, std::string_view> profiles_;  // encoded; by sender and number
  std::vector<Mailbox::Message> switches_;
  std::vector<schedule::Event> events_;
  std::set<pid_t> listeners_;
  std::set<pid_t> asked_;
  std::set<pid_t> ended_;
};

}  // namespace gridlock::session
