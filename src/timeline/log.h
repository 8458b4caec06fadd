// One process's events, in a file.
#pragma once

#include <filesystem>
#include <functional>
#include <sstream>

#include "support/files.h"
#include "timeline/events.h"

namespace gridlock::timeline {

// Room for some half a million launches.
inline constexpr size_t kLargestLog = size_t{64} << 20;

// Writes through a mapping and keeps no descriptor, so the log is whole however the process ends.
class LogWriter {
 public:
  explicit LogWriter(std::filesystem::path file, size_t most_bytes = kLargestLog);
  LogWriter(const LogWriter&) = delete;
  LogWriter& operator=(const LogWriter&) = delete;
  ~LogWriter();

  // False once the log or the disk is full. Nothing more is written then.
  bool append(const Event& event);
  // As if it were full.
  void cut_short();

 private:
  bool reserve(size_t bytes);

  std::filesystem::path file_;
  size_t most_bytes_;
  size_t reserved_ = 0;
  char* mapping_ = nullptr;
  std::ostringstream encoded_;
};

class Log {
 public:
  explicit Log(const std::filesystem::path& file) : file_(file) {}

  void for_each(const std::function<void(Event&)>& visit) const;
  // Whether the process went on after its log was full.
  [[nodiscard]] bool is_cut_short() const;

 private:
  MappedFile file_;
};

}  // namespace gridlock::timeline
