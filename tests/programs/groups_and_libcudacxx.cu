// The synchronisation that CUDA's own headers are made of, optimised and not.
// nvcc: -arch=sm_80 -lineinfo
// nvcc: -arch=sm_90 -G
// run: => pass
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "device_check.h"

namespace groups = cooperative_groups;

constexpr int kThreads = 128;
constexpr int kBlocks = 2;
constexpr int kTiles = 6;

using Latch = cuda::latch<cuda::thread_scope_device>;
__device__ Latch* latch;
__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);
__device__ int guarded;
__device__ int indices[kTiles * kThreads];

__global__ void prepare() {
  latch = new Latch(kBlocks * kThreads);
  for (int i = 0; i < kTiles * kThreads; ++i) indices[i] = i;
}

__global__ void tiles() {
  const groups::thread_block block = groups::this_thread_block();
  const int t = threadIdx.x;
  const auto two_warps = groups::tiled_partition<64>(block);
  CHECK(groups::reduce(two_warps, 1, groups::plus<int>()) == 64 && groups::inclusive_scan(two_warps, 1) == t % 64 + 1);
  CHECK(two_warps.shfl(t, 40) == t / 64 * 64 + 40);
  CHECK(groups::reduce(groups::tiled_partition<8>(block), 1.0f * t, groups::greater<float>()) == (t | 7));
  const auto alike = groups::labeled_partition(groups::tiled_partition<32>(block), t % 4);
  CHECK(alike.size() == 8 && groups::reduce(alike, 1, groups::plus<int>()) == 8);
}

__global__ void locks() {
  semaphore.acquire();
  ++guarded;
  semaphore.release();
  latch->arrive_and_wait();
  CHECK(guarded == kBlocks * kThreads);

  __shared__ char counts[4];
  if (threadIdx.x < 4) counts[threadIdx.x] = 0;
  __syncthreads();
  cuda::atomic_ref<char, cuda::thread_scope_block>(counts[threadIdx.x % 4]).fetch_add(1);
  __syncthreads();
  CHECK(counts[1] == kThreads / 4);
}

__global__ void pipelines() {
  __shared__ int stages[2][kThreads];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const groups::thread_block block = groups::this_thread_block();
  const int other = kThreads - 1 - threadIdx.x;
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int tile = 0; tile < kTiles; ++tile) {
    pipeline.producer_acquire();
    cuda::memcpy_async(block, stages[tile % 2], &indices[tile * kThreads], sizeof stages[0], pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    CHECK(stages[tile % 2][other] == tile * kThreads + other);
    pipeline.consumer_release();
  }
  block.sync();
  groups::memcpy_async(block, stages[0], indices, sizeof stages[0]);
  groups::wait(block);
  CHECK(stages[0][other] == other);
}

// A barrier on the stack makes 64-bit atomic accesses to local memory.
__global__ void private_barrier() {
  cuda::barrier<cuda::thread_scope_system> barrier;
  init(&barrier, 1);
  for (int phase = 0; phase < 3; ++phase) barrier.arrive_and_wait();
}

int main() {
  prepare<<<1, 1>>>();
  tiles<<<kBlocks, kThreads>>>();
  locks<<<kBlocks, kThreads>>>();
  private_barrier<<<1, 32>>>();
  pipelines<<<kBlocks, kThreads>>>();
  return verdict();
}
