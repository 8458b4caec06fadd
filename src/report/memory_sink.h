#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "report/sink.h"

namespace gridlock::report {

// Keeps what it is told, for tests and trial runs. Read it once the writers have stopped.
class MemorySink : public Sink {
 public:
  void finding(const Finding& finding) override {
    const std::lock_guard lock(mutex_);
    findings.push_back(finding);
  }
  void note(const Finding& note) override {
    const std::lock_guard lock(mutex_);
    notes.push_back(note);
  }
  LaunchCounter& launch_counter(const LaunchRecord& launch) override {
    const std::lock_guard lock(mutex_);
    return launches[launch];
  }

  std::vector<Finding> findings;
  std::vector<Finding> notes;
  std::map<LaunchRecord, LaunchCounter> launches;

 private:
  std::mutex mutex_;
};

}  // namespace gridlock::report
