// Times kernels on a real GPU, or runs the same launches for a profiler.
//
//   PROGRAM --time    a line for each case: its name, and the microseconds of one round in a graph and in a stream
//   PROGRAM NAME...   kProfiledRounds rounds of each of these cases
//   PROGRAM --list
//
// Cases named FAMILY/VARIANT within one family solve the same problem.
#pragma once

#include <cstring>
#include <functional>
#include <memory>

#include "../../bench/harness/cuda_calls.h"

namespace gridlock::timing {

using bench::blocks;
using bench::Random;
using bench::require;

inline constexpr int kTimedRounds = 20;
inline constexpr int kProfiledRounds = 4;

struct Work {
  std::function<void()> round;
  std::function<void()> reset;  // if set, comes before each round, and rounds are timed singly
};

inline std::vector<std::pair<std::string, std::function<Work()>>> cases;
inline std::vector<void*> allocations;  // of the current case
inline cudaStream_t stream;

template <class T>
T* zeros(size_t count) {
  T* memory = nullptr;
  require(cudaMalloc(&memory, count * sizeof(T)), "cudaMalloc");
  require(cudaMemset(memory, 0, count * sizeof(T)), "cudaMemset");
  allocations.push_back(memory);
  return memory;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* memory = zeros<T>(values.size());
  require(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice), "cudaMemcpy");
  return memory;
}

inline float* floats(size_t count) { return upload(Random().floats(count, 0.5f, 1.5f)); }
inline int* ints(size_t count, int limit) { return upload(Random().ints(count, limit)); }

struct Shape {
  dim3 grid, block;
  int shared = 0;
};

template <class... Parameters, class... Arguments>
Work launch(void (*kernel)(Parameters...), Shape shape, Arguments... arguments) {
  require(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shape.shared), "shared memory");
  return {[=] { kernel<<<shape.grid, shape.block, shape.shared, stream>>>(arguments...); }};
}

#define CASE(name, ...) cases.emplace_back(name, [=] { return launch(__VA_ARGS__); })

static __global__ void pause_for(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// The work waits behind a pause, so that the host's speed does not matter.
inline double median_us(const std::function<void()>& reset, const std::function<void()>& enqueue) {
  cudaEvent_t start, end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  std::vector<float> times(7);
  for (float& time : times) {
    if (reset) reset();
    pause_for<<<1, 1, 0, stream>>>(6'000'000);
    cudaEventRecord(start, stream);
    enqueue();
    cudaEventRecord(end, stream);
    bench::synchronize();
    cudaEventElapsedTime(&time, start, end);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] * 1000.0;
}

inline double time_rounds(const Work& work, int rounds, bool in_graph) {
  const auto enqueue = [&] {
    pause_for<<<1, 1, 0, stream>>>(0);
    for (int round = 0; round < rounds; ++round) work.round();
  };
  if (!in_graph) return median_us(work.reset, enqueue);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "cudaStreamBeginCapture");
  enqueue();
  require(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
  require(cudaGraphInstantiate(&executable, graph), "cudaGraphInstantiate");
  return median_us(work.reset, [&] { cudaGraphLaunch(executable, stream); });
}

inline double round_us(const Work& work, bool in_graph) {
  const int rounds = work.reset ? 1 : kTimedRounds;
  return (time_rounds(work, rounds, in_graph) - time_rounds({}, 0, in_graph)) / rounds;
}

inline void run_case(const std::string& name, const Work& work, bool timed) {
  bench::synchronize();
  if (timed) {
    const double in_graph = round_us(work, true);
    std::printf("%s\t%.3f\t%.3f\n", name.c_str(), in_graph, round_us(work, false));
    std::fflush(stdout);
  } else {
    if (work.reset) work.reset();
    for (int round = 0; round < (work.reset ? 1 : kProfiledRounds); ++round) work.round();
  }
  bench::synchronize();
  for (; !allocations.empty(); allocations.pop_back()) cudaFree(allocations.back());
}

inline int run(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto given = [&](const std::string& word) { return std::count(words.begin(), words.end(), word) > 0; };
  if (words.empty()) bench::fail(std::string("usage: ") + argv[0] + " --time | --list | NAME...");
  require(cudaStreamCreate(&stream), "cudaStreamCreate");
  if (given("--time")) pause_for<<<1024, 256, 0, stream>>>(400'000'000);  // the clock rises
  for (const auto& [name, make] : cases) {
    if (given("--list")) std::puts(name.c_str());
    if (given("--time") || given(name)) run_case(name, make(), given("--time"));
  }
  return 0;
}

__device__ inline int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

}  // namespace gridlock::timing
