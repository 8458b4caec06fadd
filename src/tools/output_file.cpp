#include "tools/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace gridlock::tools {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path) {
  throw InputError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
}

bool is_stream(const fs::path& path) {
  std::error_code missing;
  const fs::file_status status = fs::status(path, missing);
  // These lead to a regular file when the stream is redirected to one.
  const bool names_descriptor = path.native().starts_with("/dev/std") || path.parent_path().filename() == "fd";
  return fs::exists(status) && (names_descriptor || !fs::is_regular_file(status));
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  if (is_stream(path)) {
    stream_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!stream_) fail(path);
    return;
  }
  path_ = fs::weakly_canonical(fs::absolute(path));
  const fs::path trial = temporary_sibling(path_);
  if (!try_write_file_atomically(trial, "")) fail(path);
  fs::remove(trial);
}

void OutputFile::write(std::string_view contents) const {
  if (!stream_) return write_file_atomically(path_, contents);
  if (!stream_.write_all(contents)) fail(path_);
}

}  // namespace gridlock::tools
