#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "report/sink.h"
#include "support/files.h"

namespace gridlock::session {

// Holds a mailbox's address.
inline constexpr const char* kMailboxVariable = "GRIDLOCK_MAILBOX";

// Tells the supervisor that there is mail. Its default action is to do nothing, so it is harmless if it goes astray.
inline constexpr int kDoorbell = SIGURG;

enum class Topic : uint32_t {
  kFinding,
  kNote,
  kLaunch,
  kProgress,
  kListening,
  kAnswer,
  kEnded,
  kEvent,
  kProfile,
  kContextSwitches,
  kSavedBytes
};

// Memory that the supervisor shares with every process of the program. Posting takes no lock and publishes a message in
// one atomic step, so a process that dies half-way leaves nothing behind but unused bytes.
class Mailbox {
 public:
  struct Message {
    Topic topic;
    pid_t sender;
    std::string_view body;
    const report::LaunchCounter* counter;  // the sender may still add to it
  };

  // For the supervisor.
  static std::unique_ptr<Mailbox> create();
  // Null if the supervisor is gone or out of reach.
  static std::unique_ptr<Mailbox> open(std::string_view address);

  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  [[nodiscard]] std::string address() const;

  // Returns the message's counter, or null if there is no room. Half of the room is kept for findings.
  report::LaunchCounter* post(Topic topic, std::string_view body);
  // What has come since the last call, oldest first.
  std::vector<Message> take();

  // Wakes every process in `await_question`.
  void ask();
  [[nodiscard]] uint32_t questions() const;
  // Sleeps until more than `seen` questions have been asked, and returns their number.
  [[nodiscard]] uint32_t await_question(uint32_t seen) const;

 private:
  struct Header;
  struct Record;

  explicit Mailbox(const Descriptor& file);
  [[nodiscard]] Record& record_at(uint32_t offset) const;

  Header* header_;
  Descriptor file_;  // only the supervisor keeps it open
};

}  // namespace gridlock::session
