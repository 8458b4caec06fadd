#include "support/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <tuple>

#include "support/error.h"

namespace gridlock {
namespace {

[[noreturn]] void fail(std::string_view action, const std::filesystem::path& path, int error = errno) {
  throw InputError(fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(error)));
}

Descriptor open_to_read(const std::filesystem::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

Descriptor::~Descriptor() {
  const int earlier_error = errno;
  if (number_ >= 0) close(number_);
  errno = earlier_error;
}

std::string Descriptor::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), number_); }

std::optional<std::string> Descriptor::read_all() const {
  std::string bytes;
  std::array<char, 16384> chunk;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(number_, chunk.data(), chunk.size()))) {
    if (count < 0) return std::nullopt;
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

Descriptor memory_file() {
  Descriptor file(memfd_create("gridlock", MFD_CLOEXEC));
  if (file && file.number() <= STDERR_FILENO) {
    file = Descriptor(fcntl(file.number(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  }
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot create a file in memory");
  return file;
}

std::optional<std::string> try_read_file(const std::filesystem::path& path) {
  const Descriptor file = open_to_read(path);
  return file ? file.read_all() : std::nullopt;
}

std::string read_file(const std::filesystem::path& path) {
  auto contents = try_read_file(path);
  if (!contents) fail("read", path);
  return std::move(*contents);
}

std::filesystem::path temporary_sibling(const std::filesystem::path& path) {
  uint64_t random = 0;
  std::ignore = getentropy(&random, sizeof random);  // std::random_device would need glibc 2.36
  return path.parent_path() / fmt::format(".gridlock-{:016x}", random);
}

bool try_write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
  std::error_code reported_by_open;
  std::filesystem::create_directories(path.parent_path(), reported_by_open);
  const auto draft = temporary_sibling(path);
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
  if (!file) return false;
  if (file.write_all(contents) && rename(draft.c_str(), path.c_str()) == 0) return true;
  const int error = errno;
  unlink(draft.c_str());
  errno = error;
  return false;
}

void write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
  if (!try_write_file_atomically(path, contents)) fail("write", path);
}

std::string stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{}-{}-{}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::filesystem::path ScratchFolder::temporary_folder() {
  std::error_code missing;
  const auto folder = std::filesystem::temp_directory_path(missing);
  return missing ? "/tmp" : folder;
}

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) : path_(temporary_sibling(parent / "")) {
  if (mkdir(path_.c_str(), S_IRWXU) != 0) fail("write in", parent);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const Descriptor file = open_to_read(path);
  struct stat status{};
  if (!file || fstat(file.number(), &status) != 0) fail("read", path);
  if (S_ISDIR(status.st_mode)) fail("read", path, EISDIR);
  if (status.st_size == 0) return;
  const void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) fail("read", path);
  bytes_ = {static_cast<const char*>(start), static_cast<size_t>(status.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace gridlock
