// Timing, inputs and the line of output that every benchmark program shares.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace gridlock::bench {

[[noreturn]] inline void fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(2);
}

inline void report(const char* name, double value, bool ok = true) {
  std::printf("%s\t%.9g\t%s\n", name, value, ok ? "ok" : "FAIL");
  std::fflush(stdout);
}

template <class Work>
double time_ms(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

template <class Work>
double best_ms(int reps, const Work& work) {
  double best = INFINITY;
  for (int rep = 0; rep < reps; ++rep) best = std::min(best, time_ms(work));
  return best;
}

inline unsigned blocks(int n, int per_block) { return (n + per_block - 1) / per_block; }

// The same numbers on every platform, unlike the <random> distributions.
struct Random {
  uint64_t state = 1;
  uint32_t next() {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return static_cast<uint32_t>(state >> 33);
  }
  std::vector<float> floats(size_t n, float low, float high) {
    std::vector<float> v(n);
    for (float& x : v) x = low + (high - low) * static_cast<float>(next() >> 7) / (1 << 24);
    return v;
  }
  std::vector<double> doubles(size_t n, float low, float high) {
    const std::vector<float> v = floats(n, low, high);
    return {v.begin(), v.end()};
  }
  std::vector<int> ints(size_t n, int limit) {
    std::vector<int> v(n);
    for (int& x : v) x = static_cast<int>(next() % limit);
    return v;
  }
  std::vector<unsigned char> bytes(size_t n) {
    const std::vector<int> v = ints(n, 256);
    return {v.begin(), v.end()};
  }
};

}  // namespace gridlock::bench
