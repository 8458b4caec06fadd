#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/source_line.h"

namespace gridlock::report {

enum class Cause {
  // Hangs.
  kResidency,
  kStreamOrder,
  kBarrier,
  kLockstep,
  kNoSignal,
  kEndlessLoop,
  // Illegal or undefined use.
  kBarrierDivergence,
  kSyncMask,
  kInvalidLaunch,
  kOutOfBounds,
  kMisaligned,
  kUseAfterFree,
  kHostAccess,
  kRace,
  kUninit,
  kLeak,
  kScheduleDependent,
  // No verdict on the program.
  kUnsupported,
  kTimeLimit,
  kStatus,
};

// Where several apply, the first wins.
enum class Outcome { kHang, kFinding, kUnsupported, kTimeLimit, kPass };

std::string_view name_of(Cause cause);  // "stream-order"
std::string_view name_of(Outcome outcome);
std::string_view summary_of(Cause cause);  // one sentence, without a full stop
std::optional<Cause> cause_named(std::string_view name);
Outcome outcome_of(Cause cause);
// The causes that judge a program: hangs, and illegal or undefined use.
std::vector<std::string> verdict_names();

struct Label {
  SourceLine where;
  std::string text;  // "78 blocks wait here"

  bool operator==(const Label&) const = default;
};

struct Fact {
  std::string name;  // "queued"
  std::string text;  // "54 (blocks 78-131)"

  bool operator==(const Fact&) const = default;
};

// A diagnostic as data. Texts are single paragraphs: printers wrap them.
struct Finding {
  Cause cause = Cause::kStatus;
  std::string message;        // one sentence that stands alone in a CI log, without "hang: " or a full stop
  std::string kernel;         // demangled; empty if none is involved
  std::vector<Label> labels;  // the first is where to look
  std::vector<Fact> facts;
  std::vector<std::string> help;
  std::vector<std::string> replay;  // arguments, quoted only when rendered; the supervisor fills them in

  bool operator==(const Finding&) const = default;
};

}  // namespace gridlock::report
