#include "tools/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace gridlock::tools {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path) {
  throw InputError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
}

// Nothing if the path names an ordinary file, or none yet.
std::optional<int> open_stream(const fs::path& path) {
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return std::nullopt;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    // Opened anew, a redirected stream would not share its position with the other writers.
    struct stat own{};
    if (fstat(stream, &own) == 0 && own.st_dev == named.st_dev && own.st_ino == named.st_ino) {
      return fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    }
  }
  return S_ISREG(named.st_mode) ? std::nullopt : std::optional(open(path.c_str(), O_WRONLY | O_CLOEXEC));
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  if (const auto stream = open_stream(path)) {
    stream_ = Descriptor(*stream);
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
