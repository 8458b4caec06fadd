// NVIDIA's own algorithms and primitives have no finding, and a finding says what a person needs.
// nvcc: -arch=sm_90 -lineinfo
// run: --check all -- cub => pass
// never: note
// run: --check all -- primitives => pass
// never: note
// run: --check races -- same => pass
// says: write the same value to the variable found, in no order
// run: --check races -- tile => finding race
// says: thread 32 of block 0 writes byte 128 of the shared variable tile (256 bytes), which thread 31 of block 0 reads
// says: Put __syncthreads() between them
// says: 64 conflicts
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>
#include <string>

namespace cg = cooperative_groups;

constexpr int kCount = 50'001;
constexpr int kThreads = 128;

__global__ void scramble(int* keys) {
  for (int i = threadIdx.x; i < kCount; i += blockDim.x) keys[i] = i * 7919 % 1000;
}

template <class Algorithm>
void with_scratch(Algorithm algorithm) {
  void* scratch = nullptr;
  size_t bytes = 0;
  algorithm(scratch, bytes);
  cudaMalloc(&scratch, bytes);
  algorithm(scratch, bytes);
  cudaFree(scratch);
}

void use_cub(int* in, int* out) {
  for (const int count : {1000, kCount}) {
    with_scratch([&](void* scratch, size_t& bytes) { cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, count); });
    with_scratch([&](void* scratch, size_t& bytes) { cub::DeviceReduce::Sum(scratch, bytes, in, out, count); });
    with_scratch([&](void* scratch, size_t& bytes) { cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, count); });
  }
}

struct Common {
  cuda::binary_semaphore<cuda::thread_scope_device> turn{1};
  cuda::latch<cuda::thread_scope_device> everyone{2 * kThreads};
  int total = 0;
};
__device__ __align__(16) char common_bytes[sizeof(Common)];

__global__ void set_up() { new (common_bytes) Common; }

__global__ void use_primitives(const int* in, int* out) {
  __shared__ alignas(16) int tile[kThreads];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 1> stages;
  const auto block = cg::this_thread_block();
  const int t = threadIdx.x, mirror = kThreads - 1 - t;
  if (t == 0) init(&barrier, kThreads);

  cg::memcpy_async(block, tile, in, sizeof tile);
  cg::wait(block);
  int sum = cg::reduce(cg::tiled_partition<64>(block), tile[mirror], cg::plus<int>());
  sum += cg::inclusive_scan(cg::tiled_partition<64>(block), sum);
  barrier.arrive_and_wait();
  tile[t] = sum;
  cg::tiled_partition<8>(block).sync();
  sum += tile[t ^ 7];
  barrier.arrive_and_wait();

  auto pipeline = cuda::make_pipeline(block, &stages);
  for (int round = 0; round < 3; ++round) {
    pipeline.producer_acquire();
    cuda::memcpy_async(block, tile, in + round * kThreads, sizeof tile, pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    sum += tile[mirror];
    pipeline.consumer_release();
  }

  auto& [turn, everyone, total] = *reinterpret_cast<Common*>(common_bytes);
  turn.acquire();
  total += sum;
  turn.release();
  everyone.arrive_and_wait();
  out[blockIdx.x * kThreads + t] = total;
}

__device__ int found;
__global__ void search(const int* keys) {
  if (keys[threadIdx.x] > 500) found = 1;
}

__global__ void reverse(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

int main(int, char** argv) {
  const std::string mode = argv[1];
  int *in = nullptr, *out = nullptr;
  cudaMalloc(&in, kCount * sizeof(int));
  cudaMalloc(&out, kCount * sizeof(int));
  scramble<<<1, kThreads>>>(in);
  if (mode == "cub") use_cub(in, out);
  if (mode == "primitives") set_up<<<1, 1>>>();
  if (mode == "primitives") use_primitives<<<2, kThreads>>>(in, out);
  if (mode == "same") search<<<2, kThreads>>>(in);
  if (mode == "tile") reverse<<<1, 64>>>(out);
  cudaFree(in);
  return cudaFree(out);
}
