#pragma once

#include <cstdio>
#include <deque>
#include <mutex>
#include <string>

#include "abi/service.h"

namespace gridlock::engine {

// What kernels have printed and the host has not yet collected. As on a GPU, the oldest text gives way when it is full.
class Output {
 public:
  void add(abi::WarpCall::Stream stream, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    pieces_.emplace_back(stream == abi::WarpCall::Stream::kOutput ? stdout : stderr, text);
    for (bytes_ += text.size() + kBytesPerPiece; bytes_ > kMostBytes; pieces_.pop_front()) {
      bytes_ -= pieces_.front().second.size() + kBytesPerPiece;
    }
  }

  void flush() {
    const std::scoped_lock lock(mutex_);
    if (pieces_.empty()) return;
    for (const auto& [stream, text] : pieces_) std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stdout);
    pieces_.clear();
    bytes_ = 0;
  }

 private:
  static constexpr size_t kMostBytes = 64 << 20;
  static constexpr size_t kBytesPerPiece = 64;

  std::mutex mutex_;
  std::deque<std::pair<std::FILE*, std::string>> pieces_;
  size_t bytes_ = 0;
};

}  // namespace gridlock::engine
