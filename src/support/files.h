#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gridlock {

// Throws InputError, naming the file and the reason.
std::string read_file(const std::filesystem::path& path);
std::optional<std::string> try_read_file(const std::filesystem::path& path);

// Readers see the old file or the whole new one. Makes missing folders. Throws InputError.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);
// For caches, which work without it: false if the disk is full or read-only.
bool try_write_file_atomically(const std::filesystem::path& path, std::string_view contents);

// A name beside `path` that no other thread or process is using.
std::filesystem::path temporary_sibling(const std::filesystem::path& path);

// A text that changes whenever the file does, made without reading it. Empty if there is no such file.
std::string stamp_of(const std::filesystem::path& path);

// A new private folder, removed with all its contents at the end of the scope.
class ScratchFolder {
 public:
  // Throws InputError.
  explicit ScratchFolder(const std::filesystem::path& parent = temporary_folder());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  // TMPDIR if it exists, else /tmp.
  static std::filesystem::path temporary_folder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// False, with the reason in errno, if not all of it could be written.
bool write_all(int descriptor, std::string_view bytes);

// Owns a file descriptor, which is negative if opening failed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  // A name by which other processes of this user can open the file, while this one has it open.
  [[nodiscard]] std::string path() const;
  explicit operator bool() const { return number_ >= 0; }

  // Both work from the current position, and leave the reason for a failure in errno.
  [[nodiscard]] std::optional<std::string> read_all() const;
  [[nodiscard]] bool write_all(std::string_view bytes) const { return gridlock::write_all(number_, bytes); }

 private:
  int number_;
};

// A nameless file in memory, closed on exec. Its number is never that of a standard stream.
Descriptor memory_file();

// A whole file, read-only. Only the pages that are looked at cost anything.
class MappedFile {
 public:
  // Throws InputError.
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace gridlock
