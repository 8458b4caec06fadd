// What a program pays around its kernels: launches, copies, grid barriers, use of more cores, and memory.
#include <cooperative_groups.h>
#include <unistd.h>

#include <fstream>

#include "../harness/command.h"
#include "../harness/cuda_calls.h"

namespace gridlock::bench {
namespace {

constexpr int kThreads = 256;

// The fastest time of `work` and the launches that it made, once its kernels are compiled.
template <class Work>
double warm_ms(Effort effort, Work work) {
  const auto to_the_end = [&] {
    work();
    synchronize();
  };
  to_the_end();
  return best_ms(effort.reps, to_the_end);
}

__global__ void empty() {}

void launches(Effort effort) {
  const int count = effort.scaled(64000);
  const double ms = warm_ms(effort, [&] {
    for (int i = 0; i < count; ++i) empty<<<1, 1>>>();
  });
  report("per_second", count / ms * 1e3);
}

void round_trips(Effort effort) {
  const int count = effort.scaled(6400);
  const double ms = warm_ms(effort, [&] {
    for (int i = 0; i < count; ++i) {
      empty<<<1, 1>>>();
      synchronize();
    }
  });
  report("microseconds", ms * 1e3 / count);
}

void copies(Effort effort) {
  const int n = effort.scaled(64 << 20);
  const std::vector<unsigned char> sent = Random().bytes(n);
  std::vector<unsigned char> received(n);
  const DeviceArray<unsigned char> first(n), second(n);
  const auto rate = [&](void* to, const void* from, cudaMemcpyKind kind) {
    return n / warm_ms(effort, [&] { require(cudaMemcpy(to, from, n, kind), "cudaMemcpy"); }) / 1e6;
  };
  report("to_device", rate(first.data(), sent.data(), cudaMemcpyHostToDevice));
  report("on_device", rate(second.data(), first.data(), cudaMemcpyDeviceToDevice));
  const double to_host = rate(received.data(), second.data(), cudaMemcpyDeviceToHost);
  report("to_host", to_host, received == sent);
}

// Each round, every block takes its neighbour's count and adds one, which is right only if the barrier holds.
__global__ void relay(int* counts, int rounds) {
  const int self = blockIdx.x, neighbour = (self + 1) % gridDim.x;
  if (threadIdx.x == 0) counts[self] = 0;
  for (int round = 0; round < rounds; ++round) {
    cooperative_groups::this_grid().sync();
    const int* from = counts + round % 2 * gridDim.x;
    int* to = counts + (round + 1) % 2 * gridDim.x;
    if (threadIdx.x == 0) to[self] = from[neighbour] + 1;
  }
}

void grid_sync(Effort effort) {
  int sms = 0, rounds = effort.scaled(640);
  require(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0), "cudaDeviceGetAttribute");
  const DeviceArray<int> counts(2 * sms);
  int* pointer = counts.data();
  void* args[] = {&pointer, &rounds};
  const double ms = warm_ms(
      effort, [&] { require(cudaLaunchCooperativeKernel(relay, sms, kThreads, args), "cudaLaunchCooperativeKernel"); });
  const std::vector<int> got = counts.download();
  report("blocks", sms);
  report("microseconds", ms * 1e3 / rounds, std::count(got.begin(), got.end(), rounds) == sms);
}

__host__ __device__ unsigned scrambled(unsigned x) {
  for (int round = 0; round < 2000; ++round) x = (x ^ (x >> 15)) * 0x2c1b3c6du + round;
  return x;
}

__global__ void scramble(unsigned* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = scrambled(i);
}

void compute(Effort effort) {
  const int n = effort.scaled(1 << 21);
  const DeviceArray<unsigned> out(n);
  const double ms = warm_ms(effort, [&] { scramble<<<n / kThreads, kThreads>>>(out.data()); });
  const std::vector<unsigned> got = out.download();
  bool ok = true;
  for (int i = 0; i < n; i += kThreads - 1) ok &= got[i] == scrambled(i);
  report("milliseconds", ms, ok);
}

double peak_mib(pid_t process) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  std::string word;
  double kib = 0;
  while (status >> word && word != "VmHWM:") continue;
  if (!(status >> kib)) fail("cannot read the peak memory of process " + std::to_string(process));
  return kib / 1024;
}

__global__ void count_threads(unsigned* total) {
  const int threads = __syncthreads_count(1);
  if (threadIdx.x == 0) atomicAdd(total, threads);
}

// The program's only data is one counter, so all that it and its parent, `gridlock run`, hold counts as overhead.
template <int kGridScale, int kLaunchScale>
void memory(Effort effort) {
  const unsigned grid = effort.scaled(64000) * kGridScale, count = effort.scaled(64000) * kLaunchScale;
  const DeviceArray<unsigned> total(1);
  count_threads<<<grid, kThreads>>>(total.data());
  for (unsigned i = 0; i < count; ++i) count_threads<<<1, kThreads>>>(total.data());
  synchronize();
  report("blocks", grid);
  report("launches", count);
  report("mebibytes", peak_mib(getpid()) + peak_mib(getppid()), total.download()[0] == (grid + count) * kThreads);
}

}  // namespace
}  // namespace gridlock::bench

int main(int argc, char** argv) {
  using namespace gridlock::bench;
  return run_measurement({{"launches", launches},
                          {"round_trips", round_trips},
                          {"copies", copies},
                          {"grid_sync", grid_sync},
                          {"compute", compute},
                          {"memory", memory<1, 1>},
                          {"memory_grid", memory<10, 1>},
                          {"memory_launches", memory<1, 10>}},
                         argc, argv);
}
