// Races with asynchronous copies, around mbarriers, and in clusters.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>
#include <cuda/ptx>

#include "twins.h"

namespace ptx = cuda::ptx;
using cooperative_groups::this_cluster;

__device__ void start_copy(int* to, const int* from) {
  __pipeline_memcpy_async(to, from, sizeof(int));
  __pipeline_commit();
}

__device__ void set_up(uint64_t* barrier, unsigned arrivals) {
  if (threadIdx.x == 0) ptx::mbarrier_init(barrier, arrivals);
  ptx::fence_proxy_async();
  __syncthreads();
}

__device__ void fetch(int* to, const int* from, uint32_t bytes, uint64_t* barrier) {
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, barrier, bytes);
  ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, to, from, bytes, barrier);
}

__device__ void await_phase(uint64_t* barrier, unsigned parity) {
  for (int tries = 0; !ptx::mbarrier_test_wait_parity(barrier, parity) && tries < 1 << 22; ++tries) {
  }
}

KERNEL(race, copy_not_awaited, 1, 32) {
  __shared__ int tile[32];
  start_copy(&tile[t], &data[t]);
  if (fixed) __pipeline_wait_prior(0);
  __syncthreads();
  out[t] = tile[t];
}

KERNEL(race, copy_of_another_thread, 1, 64) {
  __shared__ int tile[64];
  start_copy(&tile[t], &data[t]);
  if (!fixed) __syncthreads();
  __pipeline_wait_prior(0);
  if (fixed) __syncthreads();
  out[t] = tile[63 - t];
}

KERNEL(race, wrong_stage, 1, 32) {
  __shared__ int tiles[2][32];
  start_copy(&tiles[0][t], &data[t]);
  start_copy(&tiles[1][t], &data[32 + t]);
  __pipeline_wait_prior(1);
  out[t] = tiles[!fixed][t];
  __pipeline_wait_prior(0);
}

KERNEL(race, copy_not_committed, 1, 32) {
  __shared__ int tile[32];
  __pipeline_memcpy_async(&tile[t], &data[t], sizeof(int));
  if (fixed) __pipeline_commit();
  __pipeline_wait_prior(0);
  out[t] = tile[t];
}

KERNEL(race, source_overwritten, 1, 32) {
  __shared__ int tile[32];
  start_copy(&tile[t], &data[t]);
  if (fixed) __pipeline_wait_prior(0);
  data[t] = 1;
  __pipeline_wait_prior(0);
  out[t] = tile[t];
}

KERNEL(race, stage_refilled_early, 1, 64) {
  __shared__ int tile[64];
  for (int round = 0; round < 3; ++round) {
    start_copy(&tile[t], &data[round * 64 + t]);
    __pipeline_wait_prior(0);
    __syncthreads();
    out[t] += tile[63 - t];
    if (fixed) __syncthreads();
  }
}

KERNEL(race, bulk_copy_not_awaited, 1, 64) {
  __shared__ alignas(16) int tile[64];
  __shared__ uint64_t barrier;
  set_up(&barrier, 1);
  if (t == 0) fetch(tile, data, sizeof tile, &barrier);
  __syncthreads();
  if (fixed) await_phase(&barrier, 0);
  out[t] = tile[t];
  await_phase(&barrier, 0);
}

KERNEL(race, wrong_mbarrier, 1, 64) {
  __shared__ alignas(16) int tiles[2][64];
  __shared__ uint64_t barriers[2];
  for (uint64_t& barrier : barriers) set_up(&barrier, 1);
  for (int stage = 0; stage < 2 && t == 0; ++stage) fetch(tiles[stage], data, sizeof tiles[0], &barriers[stage]);
  await_phase(&barriers[!fixed], 0);
  out[t] = tiles[0][t];
  for (uint64_t& barrier : barriers) await_phase(&barrier, 0);
}

KERNEL(race, producer_ignores_consumers, 1, 64) {
  __shared__ alignas(16) int tile[32];
  __shared__ uint64_t full, empty;
  set_up(&full, 1);
  set_up(&empty, 32);
  for (int round = 0; round < 3; ++round) {
    if (t == 0) {
      fetch(tile, data + round * 32, sizeof tile, &full);
      await_phase(&empty, round % 2);
    } else if (t >= 32) {
      await_phase(&full, round % 2);
      if (fixed) out[t] += tile[t - 32];
      ptx::mbarrier_arrive(&empty);
      if (!fixed) out[t] += tile[t - 32];
    }
  }
}

KERNEL(race, bulk_store_source_reused, 1, 32) {
  __shared__ alignas(16) int tile[32];
  for (int round = 0; round < 2; ++round) {
    tile[t] = t + round;
    ptx::fence_proxy_async();
    __syncthreads();
    if (t == 0) {
      ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out + round * 32, tile, sizeof tile);
      ptx::cp_async_bulk_commit_group();
      if (fixed || round == 1) ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    }
    __syncthreads();
  }
}

KERNEL(race, written_after_arrival, 1, 64) {
  __shared__ int tile[64];
  __shared__ uint64_t barrier;
  set_up(&barrier, 64);
  if (fixed) tile[t] = t;
  ptx::mbarrier_arrive(&barrier);
  if (!fixed) tile[t] = t;
  await_phase(&barrier, 0);
  out[t] = tile[63 - t];
}

KERNEL(race, copy_bound_to_barrier, 1, 64) {
  __shared__ int tile[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (t == 0) init(&barrier, 64);
  __syncthreads();
  cuda::memcpy_async(&tile[t], &data[t], cuda::aligned_size_t<4>(4), barrier);
  fixed ? barrier.arrive_and_wait() : __syncthreads();
  out[t] = tile[63 - t];
}

KERNEL(race, neighbour_read_early, 4, 32, __cluster_dims__(2)) {
  __shared__ int tile[32];
  this_cluster().sync();
  tile[t] = t;
  fixed ? this_cluster().sync() : __syncthreads();
  out[blockIdx.x * 32 + t] = this_cluster().map_shared_rank(tile, this_cluster().block_rank() ^ 1)[t];
  this_cluster().sync();
}

KERNEL(race, written_between_arrive_and_wait, 2, 32, __cluster_dims__(2)) {
  __shared__ int tile[32];
  this_cluster().sync();
  int* theirs = this_cluster().map_shared_rank(tile, blockIdx.x ^ 1);
  if (fixed) theirs[t] = t;
  this_cluster().barrier_arrive();
  if (!fixed) theirs[t] = t;
  this_cluster().barrier_wait();
  out[blockIdx.x * 32 + t] = tile[t];
  this_cluster().sync();
}

KERNEL(race, relaxed_cluster_barrier, 2, 32, __cluster_dims__(2)) {
  data[blockIdx.x * 32 + t] = t;
  if (fixed) asm volatile("fence.acq_rel.cluster;" ::: "memory");
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  out[blockIdx.x * 32 + t] = data[(blockIdx.x ^ 1) * 32 + t];
}

KERNEL(race, fence_of_other_cluster, 4, 1, __cluster_dims__(2)) {
  if (blockIdx.x == 0) {
    data[0] = 1;
    asm volatile("fence.acq_rel.cluster;" ::: "memory");
    post(flag);
  } else if (blockIdx.x == (fixed ? 1 : 2)) {
    await(flag);
    asm volatile("fence.acq_rel.cluster;" ::: "memory");
    out[0] = data[0];
  }
}
