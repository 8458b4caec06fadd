#pragma once

#include <cstdint>
#include <string_view>

#include "support/error.h"

namespace gridlock::binary {

[[noreturn]] inline void damaged() { throw InputError("the binary is damaged or cut short; build it again"); }

// Every read of a binary goes through these, which throw InputError instead of running past the end.
inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) damaged();
  return bytes.substr(offset, size);
}

template <class T>
T read_at(std::string_view bytes, uint64_t offset) {
  T value;
  slice(bytes, offset, sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

inline std::string_view string_at(std::string_view bytes, uint64_t offset) {
  return slice(bytes, offset, bytes.find('\0', offset) - offset);
}

// Reads from front to back.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(uint64_t size) {
    const std::string_view taken = slice(rest_, 0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class T>
  T read() {
    return read_at<T>(take(sizeof(T)), 0);
  }

  std::string_view string() {
    const std::string_view text = string_at(rest_, 0);
    take(text.size() + 1);
    return text;
  }

 private:
  std::string_view rest_;
};

}  // namespace gridlock::binary
