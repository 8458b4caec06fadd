// Bad launches and faulting kernels give the error codes, and stick, as they did on an H100.
// nvcc: -arch=sm_90
// run: --gpu h100 => finding invalid-launch|out-of-bounds
// says: 44 of 44 rows agree
#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>

template <int ID = 0>
__global__ void empty() {}
__global__ void static_48000(int* p) {
  __shared__ volatile char bytes[48000];
  bytes[threadIdx.x] = 1;
  *p = bytes[0];
}
__global__ __maxnreg__(128) void regs_128(float* never) {
  if (!never) return;
  volatile float* memory = never;
  float live[128];
#pragma unroll
  for (int i = 0; i < 128; i++) live[i] = memory[i];
#pragma unroll
  for (int i = 0; i < 128; i++) memory[i] = live[127 - i];
}
__global__ __launch_bounds__(128) void bounded_128() {}
// Launched with one block only, so the barrier has nobody to wait for.
__global__ void grid_sync() { cooperative_groups::this_grid().sync(); }
__global__ void traps() { __trap(); }
__global__ void asserts(int v) { assert(v); }
__global__ void divides(int* p, int by) { *p = 7 / by; }
__global__ void store(char* p, long long offset) { *(volatile int*)(p + offset) = 1; }
__global__ void load(char* p, long long offset, int* out) { *out = *(volatile int*)(p + offset); }
__global__ void store_shared(int offset) {
  extern __shared__ char bytes[];
  *(volatile int*)(bytes + offset) = 1;
}

void cooperative(void (*kernel)(), int blocks, int threads) {
  cudaLaunchCooperativeKernel((void*)kernel, blocks, threads, nullptr);
}
int sm_count() {
  int count = 0;
  cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0);
  return count;
}
int capacity(int threads) {
  int blocks = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, empty<>, threads, 0);
  return sm_count() * blocks;
}
void prefer_l1(void (*kernel)()) { cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, 0); }
void opt_in(const void* kernel, int bytes) {
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

char* buffer;  // 256 bytes from cudaMalloc
int* word() { return (int*)buffer; }

const std::pair<const char*, std::function<void()>> cases[] = {
    {"good launch", [] { empty<<<1, 1>>>(); }},
    {"dynamic 49152", [] { empty<<<1, 1, 49152>>>(); }},
    {"dynamic 49153", [] { empty<<<1, 1, 49153>>>(); }},
    {"static 48000 + dynamic 1152", [] { static_48000<<<1, 1, 1152>>>(word()); }},
    {"static 48000 + dynamic 1153", [] { static_48000<<<1, 1, 1153>>>(word()); }},
    {"opt in 232448, dynamic 232448", [] { opt_in((void*)empty<1>, 232448), empty<1><<<1, 1, 232448>>>(); }},
    {"opt in 232448, dynamic 232449", [] { opt_in((void*)empty<1>, 232448), empty<1><<<1, 1, 232449>>>(); }},
    {"opt in 1000, dynamic 1001", [] { opt_in((void*)empty<1>, 1000), empty<1><<<1, 1, 1001>>>(); }},
    {"opt in 232449, no launch", [] { opt_in((void*)empty<1>, 232449); }},
    {"static 48000, opt in 184449, no launch", [] { opt_in((void*)static_48000, 184449); }},
    {"block 1025", [] { empty<<<1, 1025>>>(); }},
    {"block 32x32x2", [] { empty<<<1, dim3(32, 32, 2)>>>(); }},
    {"block 1x1x65", [] { empty<<<1, dim3(1, 1, 65)>>>(); }},
    {"block 0", [] { empty<<<1, 0>>>(); }},
    {"grid 0", [] { empty<<<0, 1>>>(); }},
    {"grid 1x0", [] { empty<<<dim3(1, 0), 1>>>(); }},
    {"grid 1x65536", [] { empty<<<dim3(1, 65536), 1>>>(); }},
    {"grid 2147483648", [] { empty<<<2147483648u, 1>>>(); }},
    {"128 registers x 512 threads", [] { regs_128<<<1, 512>>>(nullptr); }},
    {"128 registers x 513 threads", [] { regs_128<<<1, 513>>>(nullptr); }},
    {"launch bound 128, block 129", [] { bounded_128<<<1, 129>>>(); }},
    {"bad launch, then good launch", [] { empty<<<0, 1>>>(), empty<<<1, 1>>>(); }},
    {"cooperative, 256 threads, full", [] { cooperative(empty<>, capacity(256), 256); }},
    {"cooperative, 256 threads, full + 1", [] { cooperative(empty<>, capacity(256) + 1, 256); }},
    {"cooperative, 32 threads, full", [] { cooperative(empty<>, capacity(32), 32); }},
    {"cooperative, 32 threads, full + 1", [] { cooperative(empty<>, capacity(32) + 1, 32); }},
    {"cooperative, 32 threads, carve-out 0, 8 per SM",
     [] { prefer_l1(empty<2>), cooperative(empty<2>, 8 * sm_count(), 32); }},
    {"cooperative, 32 threads, carve-out 0, 8 per SM + 1", [] { cooperative(empty<2>, 8 * sm_count() + 1, 32); }},
    {"cooperative, grid 0", [] { cooperative(empty<>, 0, 32); }},
    {"grid.sync, cooperative launch", [] { cooperative(grid_sync, 1, 32); }},
    {"cudaMalloc 1 TiB",
     [] {
       void* p;
       cudaMalloc(&p, 1ull << 40);
     }},
    {"integer division by zero", [] { divides<<<1, 1>>>(word(), 0); }},
    {"global store just past 256 B", [] { store<<<1, 1>>>(buffer, 256); }},
    {"global store 1 MiB past", [] { store<<<1, 1>>>(buffer, 1 << 20); }},
    {"shared store just past 1000 B", [] { store_shared<<<1, 1, 1000>>>(1000); }},
    {"shared store at 1024 of 1000 B", [] { store_shared<<<1, 1, 1000>>>(1024); }},
    {"shared store at 40000 of 1000 B", [] { store_shared<<<1, 1, 1000>>>(40000); }},
    {"grid.sync, ordinary launch", [] { grid_sync<<<1, 32>>>(); }},
    {"trap", [] { traps<<<1, 1>>>(); }},
    {"assert", [] { asserts<<<1, 1>>>(0); }},
    {"global store to null", [] { store<<<1, 1>>>(nullptr, 0); }},
    {"global load 1 GiB past", [] { load<<<1, 1>>>(buffer, 1 << 30, word()); }},
    {"global load misaligned", [] { load<<<1, 1>>>(buffer, 1, word()); }},
    {"shared store misaligned", [] { store_shared<<<1, 1, 1000>>>(2); }},
};

// As a row of the recording.
std::string outcome_of(const char* name, const std::function<void()>& action) {
  action();
  const cudaError_t launch = cudaGetLastError(), sync = cudaDeviceSynchronize();
  const cudaError_t last = cudaGetLastError(), last_again = cudaGetLastError();
  void* block = nullptr;
  const cudaError_t next_malloc = cudaMalloc(&block, 4);
  cudaFree(block);
  empty<<<1, 1>>>();
  const cudaError_t next_kernel = cudaDeviceSynchronize(), shown = launch ? launch : sync;
  if (next_kernel) {
    cudaDeviceReset();
    cudaMalloc(&buffer, 256);
  }
  std::string row = name;
  for (int code : {launch, sync, last, last_again, next_malloc, next_kernel}) row += "\t" + std::to_string(code);
  return row + "\t" + cudaGetErrorName(shown) + "\t" + cudaGetErrorString(shown);
}

int main() {
  std::ifstream recording(std::filesystem::path(__FILE__).parent_path() / "../recordings/h100/errors.tsv");
  std::string expected;
  std::getline(recording, expected);
  cudaMalloc(&buffer, 256);
  int agreeing = 0;
  for (const auto& [name, action] : cases) {
    std::getline(recording, expected);
    const std::string row = outcome_of(name, action);
    agreeing += row == expected;
    if (row != expected) std::printf("expected %s\n     got %s\n", expected.c_str(), row.c_str());
  }
  std::printf("%d of %zu rows agree\n", agreeing, std::size(cases));
}
