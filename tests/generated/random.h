#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>

namespace gridlock::generated {

// Choices that a seed repeats with any C++ library, which the standard's distributions do not promise.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  uint32_t below(uint64_t limit) { return bits() % limit; }
  uint32_t between(uint32_t least, uint32_t most) { return least + below(most - least + 1); }
  bool percent(uint32_t chance) { return below(100) < chance; }

  auto one_of(const auto& choices) { return std::data(choices)[below(std::size(choices))]; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

struct Seeds {
  uint64_t first = 0;
  uint64_t count = 0;

  // FIRST_SEED and SEED_COUNT replace a test's quick slice.
  static Seeds from_environment(uint64_t quick_count) {
    const auto read = [](const char* name, uint64_t otherwise) -> uint64_t {
      const char* text = std::getenv(name);
      return text == nullptr ? otherwise : std::stoull(text);
    };
    return {read("FIRST_SEED", 0), read("SEED_COUNT", quick_count)};
  }
};

}  // namespace gridlock::generated
