#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/finding.h"
#include "report/profile.h"
#include "report/sink.h"

namespace gridlock::report {

// One run, over all the program's processes.
class Report {
 public:
  struct Launches {
    LaunchRecord like;
    uint64_t count = 0;
    std::optional<Profile> profile;
  };

  struct ContextSwitches {
    uint64_t count = 0;
    uint64_t saved_bytes = 0;
  };

  // These two are `explore`'s.
  struct Run {
    std::string gpu;
    std::string order;
    uint64_t seed = 0;
    Outcome outcome = Outcome::kPass;
  };
  struct GpuVerdict {
    std::string id;
    uint32_t sms = 0;
    std::string verdict;  // an outcome's name, or kCannotLaunch
    std::string detail;
    uint64_t schedules = 0;
    std::string same_as;         // the GPU on which they were run, if another
    bool program_fails = false;  // by its own exit status, in every schedule
  };

  // Both return false for a repetition, and past the first hundred of a cause.
  bool add_finding(const Finding& finding);
  bool add_note(const Finding& note);
  void add_launches(const LaunchRecord& like, uint64_t count);
  // Of launches that have been added.
  void add_profile(const LaunchRecord& like, Profile profile);

  [[nodiscard]] Outcome outcome() const;
  // Hangs first, and otherwise in the order of arrival, so that the root cause leads.
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  [[nodiscard]] const std::vector<Finding>& notes() const { return notes_; }
  [[nodiscard]] const std::vector<Launches>& launches() const { return launches_; }

  std::string gpu;
  std::optional<int> program_exit;  // as a shell gives it; nothing if gridlock ended the program
  bool stopped = false;             // by the time limit, or from outside
  bool needs_kernel = false;        // it is a failure if none ran
  ContextSwitches context_switches;
  std::vector<Run> runs;
  std::vector<GpuVerdict> gpus;

 private:
  std::vector<Finding> findings_;
  std::vector<Finding> notes_;
  std::vector<Launches> launches_;
  std::map<LaunchRecord, size_t> launch_index_;
};

inline constexpr int kCannotStart = 125;
inline constexpr const char* kCannotLaunch = "cannot-launch";

// For kPass the status is the program's own, which this does not know: it returns 0.
int exit_status_of(Outcome outcome);

}  // namespace gridlock::report
