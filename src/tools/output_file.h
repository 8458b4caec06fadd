#pragma once

#include <filesystem>
#include <string_view>

#include "support/files.h"

namespace gridlock::tools {

// A file that an option names. It is written whole or not at all; a pipe or device, such as /dev/stdout, in place.
class OutputFile {
 public:
  // Throws InputError now, before a long run, if it will not be possible to write it.
  explicit OutputFile(const std::filesystem::path& path);

  [[nodiscard]] bool is_stream() const { return static_cast<bool>(stream_); }
  // Canonical, unless it is a stream.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  void write(std::string_view contents) const;

 private:
  std::filesystem::path path_;
  Descriptor stream_;
};

}  // namespace gridlock::tools
