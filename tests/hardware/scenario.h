// A random set of kernels that wait for each other, as a pure function of a seed.
// A change here or in streams.cu changes what the seeds mean: record them again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <vector>

constexpr int kSms = 132;
constexpr int kMostKernels = 5;
constexpr int kNone = -1;
constexpr int kRegisterCounts[] = {24, 32, 40, 64, 72, 96, 128, 168};

// What a kernel's blocks do after they have counted themselves as started.
struct Wait {
  int kernel = kNone;  // wait until this kernel...
  int blocks = 0;      // ...has started this many blocks
  int every = 1;       // only every so-manyth block waits; the others end
  int warps = 32;      // only so many warps of a block wait; the others exit
};

enum class StreamKind : uint8_t { kNonBlocking, kBlocking, kLegacy, kShared };

struct Kernel {
  int blocks = 0;
  int threads = 0;
  int registers = 0;
  int shared = 0;
  int carveout = kNone;
  int cluster = 0;
  bool cooperative = false;
  bool unloaded = false;  // its launch is the function's first use
  StreamKind stream = StreamKind::kNonBlocking;
  int priority = 0;
  int stream_of = kNone;    // with kShared, the earlier kernel whose stream it uses
  int after_event = kNone;  // its stream waits for an event that follows this earlier kernel
  Wait wait;
};

class ScenarioMaker {
 public:
  explicit ScenarioMaker(unsigned seed) : random_(seed) {}

  std::vector<Kernel> make() {
    std::vector<Kernel> kernels(2 + below(kMostKernels - 1));
    const int count = static_cast<int>(kernels.size());
    const int carveout = pick({kNone, kNone, 100, 100, 100, kAnyCarveout});
    const int load_percent = 50 + below(90);
    const bool has_priorities = chance(40);
    for (int index = 0; index < count; ++index) {
      Kernel& kernel = kernels[index];
      choose_block(kernel, carveout);
      choose_grid(kernel, load_percent / count);
      choose_stream(kernel, index, has_priorities);
    }
    for (int index = 0; index < count; ++index) choose_wait(kernels, index);
    return kernels;
  }

 private:
  static constexpr int kAnyCarveout = -2;

  // The standard fixes the engine's numbers, but not those of its distributions.
  int below(int limit) { return static_cast<int>(random_() % limit); }
  bool chance(int percent) { return below(100) < percent; }
  int pick(std::initializer_list<int> values) { return values.begin()[below(static_cast<int>(values.size()))]; }

  // Roughly what an SM holds, and never more than the occupancy API says.
  static int blocks_per_sm(const Kernel& kernel) {
    const int warps = (kernel.threads + 31) / 32;
    const int shared = (kernel.shared + 127) / 128 * 128 + 1024;
    const int sm_shared = kernel.carveout == kNone ? 233472 : std::max(233472 * kernel.carveout / 100, shared);
    return std::min(
        {kernel.cluster > 0 ? 8 : 32, 64 / warps, 4 * (512 / kernel.registers) / warps, sm_shared / shared});
  }

  void choose_block(Kernel& kernel, int carveout) {
    kernel.unloaded = chance(4);
    kernel.carveout = carveout == kAnyCarveout ? pick({kNone, 0, 10, 25, 50, 75, 100}) : carveout;
    kernel.cluster = chance(15) ? pick({1, 2, 2, 3, 4, 4, 8, 8, 16}) : 0;
    kernel.cooperative = kernel.cluster == 0 && chance(12);
    do {
      kernel.threads = chance(75) ? pick({32, 64, 128, 128, 256, 256, 384, 512, 768, 1024}) : 1 + below(1024);
      kernel.registers = kRegisterCounts[kernel.unloaded || chance(30) ? 0 : below(std::size(kRegisterCounts))];
      kernel.shared = below(pick({1, 1, 1, 4096, 16384, 49152, 100000, 200000}));
    } while (blocks_per_sm(kernel) == 0);
  }

  // Most grids take about `share_percent` of the GPU, so that together they are near what fits.
  void choose_grid(Kernel& kernel, int share_percent) {
    const int capacity = kSms * blocks_per_sm(kernel);
    const int share = capacity * share_percent / 100 * (50 + below(100)) / 100;
    const int few = 1 + below(16);
    const int whole_rounds = std::max(share / kSms, 1) * kSms + pick({-1, 0, 0, 1});
    const int large = capacity * (80 + below(80)) / 100;
    kernel.blocks = std::max(pick({share, share, share, share, share, few, few, whole_rounds, whole_rounds, large}), 1);
    if (kernel.cooperative) kernel.blocks = std::min(kernel.blocks, capacity);
    if (kernel.cluster > 0) kernel.blocks = std::max(kernel.blocks / kernel.cluster, 1) * kernel.cluster;
  }

  void choose_stream(Kernel& kernel, int index, bool has_priorities) {
    kernel.priority = has_priorities ? -below(6) : 0;
    if (chance(30)) kernel.stream = StreamKind::kBlocking;
    if (chance(6)) kernel.stream = StreamKind::kLegacy;
    if (index == 0) return;
    if (chance(6)) {
      kernel.stream = StreamKind::kShared;
      kernel.stream_of = below(index);
    }
    if (chance(7)) kernel.after_event = below(index);
  }

  // A wait for a later kernel is what can hang, so most are.
  void choose_wait(std::vector<Kernel>& kernels, int index) {
    const int count = static_cast<int>(kernels.size());
    const int later = count - 1 - index;
    if (chance(later > 0 ? 8 : 25)) return;
    Wait& wait = kernels[index].wait;
    wait.kernel = later > 0 && chance(80) ? index + 1 + below(later) : below(count);
    const int blocks = kernels[wait.kernel].blocks;
    wait.blocks = pick({blocks, blocks, blocks, 1 + below(blocks), 1});
    if (chance(10)) wait.every = pick({2, 3, 7, 50});
    if (chance(15)) wait.warps = pick({1, 1, 2, 4});
  }

  std::mt19937 random_;
};
