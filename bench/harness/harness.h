// The part of the benchmark that does not depend on the API: how a case is
// described, how it is timed and checked, and the command line.
#pragma once

#include <cstring>
#include <functional>

#include "measure.h"

namespace gridlock::bench {

// False for a NaN, so float outputs start as NaN and an unwritten one fails.
inline bool near(double got, double want, double tolerance = 1e-4) {
  return std::fabs(got - want) <= tolerance * (1 + std::fabs(want));
}
inline std::vector<float> unset(size_t n) { return std::vector<float>(n, NAN); }

struct Dim {
  unsigned x = 1, y = 1, z = 1;
};

struct Buffer {
  int index;
};

// A kernel argument: a buffer of the case, or a 32-bit scalar.
struct Arg {
  int buffer = -1;
  uint32_t bits = 0;
  Arg(Buffer b) : buffer(b.index) {}
  Arg(int v) : bits(static_cast<uint32_t>(v)) {}
  Arg(float v) { std::memcpy(&bits, &v, sizeof bits); }
};

struct Launch {
  Dim grid, block;  // the grid is counted in blocks, as in CUDA
  std::vector<Arg> args;
};

// One benchmark: its buffers, a fixed list of launches of one kernel, a check.
struct Case {
  struct Storage {
    std::vector<char> initial, result;
    bool written;
  };
  std::vector<Storage> buffers;
  std::vector<Launch> launches;
  std::function<bool(const Case&)> check;

  template <class T>
  Buffer input(const std::vector<T>& v) {
    return add(v, false);
  }
  // Reset to `v` before every repetition and read back for the check.
  template <class T>
  Buffer output(const std::vector<T>& v) {
    return add(v, true);
  }
  void launch(Dim grid, Dim block, std::vector<Arg> args) { launches.push_back({grid, block, std::move(args)}); }
  template <class T>
  const T* initial(Buffer b) const {
    return reinterpret_cast<const T*>(buffers[b.index].initial.data());
  }
  template <class T>
  const T* result(Buffer b) const {
    return reinterpret_cast<const T*>(buffers[b.index].result.data());
  }

  template <class T>
  bool result_is(Buffer b, const std::vector<T>& want) const {
    return std::equal(want.begin(), want.end(), result<T>(b));
  }
  template <class T>
  bool result_near(Buffer b, const std::vector<double>& want, double tolerance = 1e-4) const {
    return std::equal(want.begin(), want.end(), result<T>(b),
                      [=](double wanted, T got) { return near(got, wanted, tolerance); });
  }

 private:
  template <class T>
  Buffer add(const std::vector<T>& v, bool written) {
    const char* bytes = reinterpret_cast<const char*>(v.data());
    buffers.push_back({std::vector<char>(bytes, bytes + v.size() * sizeof(T)), {}, written});
    return {static_cast<int>(buffers.size()) - 1};
  }
};

struct Entry {
  const char* suite;
  const char* name;  // also the name of the kernel and of its source file
  Case (*make)(bool small);
};

// What each API's host program provides. A failed call ends the program.
struct Device {
  virtual ~Device() = default;
  virtual void select(const Entry& entry) = 0;
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory) = 0;
  virtual void upload(void* memory, const void* from, size_t bytes) = 0;
  virtual void download(void* to, void* memory, size_t bytes) = 0;
  virtual void launch(const Launch& launch, const std::vector<void*>& memory) = 0;
  virtual void finish() = 0;
};

struct Options {
  bool small = false, cold = false;
  int reps = 5;
};

inline bool run_case(Device& device, const Entry& entry, const Options& options) {
  Case c = entry.make(options.small);
  std::vector<void*> memory;
  memory.reserve(c.buffers.size());
  for (auto& b : c.buffers) memory.push_back(device.allocate(b.initial.size()));

  const double build = time_ms([&] { device.select(entry); });

  double best = INFINITY, first = 0;
  for (int rep = 0; rep < options.reps; ++rep) {
    for (size_t i = 0; i < memory.size(); ++i) {
      auto& b = c.buffers[i];
      if (rep == 0 || b.written) device.upload(memory[i], b.initial.data(), b.initial.size());
    }
    device.finish();
    const double elapsed = time_ms([&] {
      for (const Launch& launch : c.launches) device.launch(launch, memory);
      device.finish();
    });
    if (rep == 0) first = elapsed;
    best = std::min(best, elapsed);
  }

  for (size_t i = 0; i < memory.size(); ++i) {
    auto& b = c.buffers[i];
    if (b.written) {
      b.result.resize(b.initial.size());
      device.download(b.result.data(), memory[i], b.result.size());
    }
    device.release(memory[i]);
  }
  const bool ok = c.check(c);
  report(entry.name, options.cold ? build + first : best, ok);
  return ok;
}

// Exit status: 0 all correct, 1 a wrong result, 2 bad usage or a failed API call.
inline int run(Device& device, const std::vector<Entry>& entries, int argc, char** argv) {
  Options options;
  std::vector<Entry> chosen;
  for (int i = 1; i < argc; ++i) {
    const std::string arg = argv[i];
    auto named = std::find_if(entries.begin(), entries.end(), [&](const Entry& e) { return arg == e.name; });
    if (named != entries.end()) {
      chosen.push_back(*named);
    } else if (arg == "--small") {
      options.small = true;
    } else if (arg == "--cold") {
      options.cold = true;
    } else if (arg == "--reps" && i + 1 < argc && std::strtol(argv[i + 1], nullptr, 10) > 0) {
      options.reps = static_cast<int>(std::strtol(argv[++i], nullptr, 10));
    } else if (arg == "--list") {
      for (const Entry& e : entries) std::printf("%s\t%s\n", e.suite, e.name);
      return 0;
    } else {
      std::fprintf(stderr, "bad argument '%s'\nusage: %s [--small] [--cold] [--reps N] [--list] [KERNEL...]\n",
                   arg.c_str(), argv[0]);
      return 2;
    }
  }
  if (options.cold) options.reps = 1;
  bool ok = true;
  for (const Entry& e : chosen.empty() ? entries : chosen) ok &= run_case(device, e, options);
  return ok ? 0 : 1;
}

}  // namespace gridlock::bench

#define BENCH_ENTRY(suite, name) {#suite, #name, make_##name},
