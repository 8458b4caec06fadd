// Races between the lanes and warps of one block.
#include "twins.h"

#define SYNC_IF_FIXED() \
  if (fixed) __syncthreads()

__device__ void meet_at(int id, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory"); }
__device__ void arrive_at(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

KERNEL(race, read_after_write, 2, 64) {
  __shared__ int tile[64];
  tile[t] = t;
  SYNC_IF_FIXED();
  out[blockIdx.x * 64 + t] = tile[63 - t];
}

KERNEL(race, write_after_read, 1, 64) {
  __shared__ int tile[64];
  tile[t] = t;
  __syncthreads();
  out[t] = tile[63 - t];
  SYNC_IF_FIXED();
  tile[t] = 0;
  __syncthreads();
  data[t] = tile[t ^ 1];
}

KERNEL(race, write_after_write, 1, 64) {
  __shared__ int tile[64];
  tile[t] = t;
  SYNC_IF_FIXED();
  tile[63 - t] = 100 + t;
  __syncthreads();
  out[t] = tile[t];
}

KERNEL(race, right_by_luck, 1, 128) {
  __shared__ int value;
  if (t == 0) value = data[0] + 7;
  SYNC_IF_FIXED();
  if (t >= 32) out[t] = value;
}

KERNEL(race, lanes_write_one_word, 1, 32) {
  if (!fixed || t == 5) out[0] = t;
}

KERNEL(race, lanes_write_pairs, 1, 32) { out[fixed ? t : t / 2] = t; }

KERNEL(race, lanes_exchange, 1, 32) {
  __shared__ int tile[32];
  tile[t] = t;
  if (fixed) __syncwarp();
  out[t] = tile[t ^ 1];
}

KERNEL(race, last_reader_overwrites, 1, 32) {
  out[t] = data[0];
  if (fixed) __syncwarp();
  if (t == 31) data[0] = 1;
}

KERNEL(race, first_reader_overwrites, 1, 256) {
  out[t] = data[0];
  SYNC_IF_FIXED();
  if (t == 0) data[0] = 1;
}

KERNEL(race, last_warp_overwrites, 1, 256) {
  out[t] = data[0];
  __syncwarp();
  SYNC_IF_FIXED();
  if (t == 255) data[0] = 1;
}

KERNEL(race, warp_reduction, 1, 32) {
  __shared__ int sums[32];
  sums[t] = t;
  __syncwarp();
  for (int step = 16; step > 0; step /= 2) {
    if (t < step) sums[t] += sums[t + step];
    if (fixed) __syncwarp();
  }
  if (t == 0) out[0] = sums[0];
}

KERNEL(race, shuffle_is_no_barrier, 1, 32) {
  __shared__ int tile[32];
  tile[t] = t;
  const int other = __shfl_xor_sync(~0u, t, 1);
  if (fixed) __syncwarp();
  out[t] = tile[other];
}

KERNEL(race, half_warp_masks, 1, 32) {
  __shared__ int tile[32];
  tile[t] = t;
  __syncwarp(t < 16 ? 0xffff : 0xffff0000);
  out[t] = tile[t ^ (fixed ? 8 : 16)];
}

KERNEL(race, meeting_in_two_branches, 1, 32) {
  __shared__ int value;
  if (t == 0) {
    value = data[0] + 1;
    __syncwarp(3);
  } else if (t < 3) {
    if (t == 1) __syncwarp(3);
    if (t == 1 || !fixed) out[t] = value;
  }
}

KERNEL(race, chain_of_meetings, 1, 32) {
  if (t == 0) data[0] = 1;
  if (t < 2 && fixed) __syncwarp(3);
  if (t == 1 || t == 2) __syncwarp(6);
  if (t == 2) out[0] = data[0];
}

KERNEL(race, warp_barrier_for_block, 1, 64) {
  __shared__ int tile[64];
  tile[t] = t;
  fixed ? __syncthreads() : __syncwarp();
  out[t] = tile[t ^ 32];
}

KERNEL(race, fence_for_barrier, 1, 64) {
  __shared__ int tile[64];
  tile[t] = t;
  fixed ? __syncthreads() : __threadfence_block();
  out[t] = tile[t ^ 32];
}

KERNEL(race, tree_reduction, 4, 256) {
  __shared__ int sums[256];
  sums[t] = t;
  __syncthreads();
  for (int step = 128; step > 0; step /= 2) {
    if (t < step) sums[t] += sums[t + step];
    if (fixed || step > 32) __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = sums[0];
}

KERNEL(race, scan_in_place, 1, 128) {
  __shared__ int sums[128];
  sums[t] = 1;
  for (int step = 1; step < 128; step *= 2) {
    __syncthreads();
    const int before = t >= step ? sums[t - step] : 0;
    SYNC_IF_FIXED();
    sums[t] += before;
  }
  out[t] = sums[t];
}

KERNEL(race, tile_reused, 2, 256) {
  __shared__ int tile[16][16];
  int sum = 0;
  for (int round = 0; round < 3; ++round) {
    tile[t / 16][t % 16] = data[round * 256 + t] + round;
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += tile[t / 16][k] * tile[k][t % 16];
    SYNC_IF_FIXED();
  }
  out[blockIdx.x * 256 + t] = sum;
}

KERNEL(race, one_buffer_for_two, 1, 64) {
  __shared__ int buffers[2][64];
  for (int round = 0; round < 4; ++round) {
    int* buffer = buffers[fixed ? round % 2 : 0];
    buffer[t] = round + t;
    __syncthreads();
    out[t] += buffer[63 - t];
  }
}

KERNEL(race, halo, 1, 64) {
  __shared__ int line[66];
  line[t + 1] = t;
  if (fixed && t < 2) line[t * 65] = 0;
  __syncthreads();
  if (!fixed && t < 2) line[t * 65] = 0;
  out[t] = line[t] + line[t + 2];
}

KERNEL(race, counter_not_atomic, 1, 64) {
  __shared__ int count;
  if (t == 0) count = 0;
  __syncthreads();
  fixed ? atomicAdd(&count, 1) : ++count;
  __syncthreads();
  out[t] = count;
}

KERNEL(race, bins_cleared_late, 1, 128) {
  __shared__ int bins[8];
  if (t < 8) bins[t] = 0;
  SYNC_IF_FIXED();
  atomicAdd(&bins[t % 8], 1);
  __syncthreads();
  out[t] = bins[t % 8];
}

KERNEL(race, bins_read_early, 1, 128) {
  __shared__ int bins[8];
  if (t < 8) bins[t] = 0;
  __syncthreads();
  atomicAdd(&bins[t % 8], 1);
  SYNC_IF_FIXED();
  if (t == 127) out[0] = bins[7];
}

KERNEL(race, neighbouring_bytes, 1, 64) { reinterpret_cast<char*>(out)[fixed ? t : t % 33] = t; }

KERNEL(race, word_over_bytes, 1, 64) {
  __shared__ int words[16];
  reinterpret_cast<char*>(words)[t] = t;
  SYNC_IF_FIXED();
  out[t] = words[t / 4];
}

KERNEL(race, half_under_word, 1, 64) {
  if (t == 0) data[0] = 0x10001;
  if (t == 32) out[0] = reinterpret_cast<short*>(data)[fixed ? 2 : 1];
}

KERNEL(race, end_of_vector, 1, 64) {
  if (t < 32) reinterpret_cast<int4*>(data)[t] = {t, t, t, t};
  if (t == 32) out[0] = data[fixed ? 128 : 127];
}

KERNEL(race, global_within_block, 1, 64) {
  data[t] = t;
  SYNC_IF_FIXED();
  out[t] = data[63 - t];
}

KERNEL(race, generic_pointer, 1, 64) {
  __shared__ int tile[64];
  int* either = flag[0] == 0 ? tile : data;
  either[t] = t;
  SYNC_IF_FIXED();
  out[t] = tile[63 - t];
}

KERNEL(race, counting_barrier, 1, 64) {
  __shared__ int tile[64];
  tile[t] = t;
  const int odd = fixed ? __syncthreads_count(t % 2) : 32;
  out[t] = tile[t ^ odd];
}

KERNEL(race, named_barrier_too_small, 1, 128) {
  __shared__ int tile[128];
  tile[t] = t;
  meet_at(1 + t / 64, 64);
  out[t] = tile[t ^ (fixed ? 32 : 64)];
}

KERNEL(race, arrives_before_writing, 1, 64) {
  __shared__ int tile[32];
  if (t < 32) {
    if (fixed) tile[t] = t;
    arrive_at(1, 64);
    if (!fixed) tile[t] = t;
  } else {
    meet_at(1, 64);
    out[t] = tile[t - 32];
  }
}

KERNEL(race, arriving_is_not_waiting, 1, 64) {
  __shared__ int tile[32];
  if (t < 32) {
    tile[t] = t;
    meet_at(1, 64);
  } else {
    fixed ? meet_at(1, 64) : arrive_at(1, 64);
    out[t] = tile[t - 32];
  }
}

KERNEL(race, flag_between_warps, 1, 64) {
  __shared__ int ready, value;
  if (t == 0) ready = 0;
  __syncthreads();
  if (t == 32) {
    value = data[0] + 7;
    if (fixed) __threadfence_block();
    post(&ready);
  } else if (t == 0) {
    await(&ready);
    __threadfence_block();
    out[0] = value;
  }
}

// Long enough for the records of earlier accesses to be collected.
KERNEL(race, long_after, 1, 64) {
  __shared__ int value, scratch[64];
  if (t == 0) value = data[0] + 1;
  SYNC_IF_FIXED();
  for (int round = 0; round < 10000; ++round) {
    post(&scratch[t], round);
    __syncwarp();
  }
  if (t == 63) out[0] = value;
}

KERNEL(race, later_turn_of_loop, 1, 32) {
#pragma unroll 1
  for (int turn = 0; turn < 4; ++turn) {
    data[turn < 3 ? turn * 32 + t : 64 + (t ^ 1)] += t + 1;
    if (fixed || turn != 2) __syncwarp();
  }
}

KERNEL(race, next_job_taken_early, 4, 64) {
  __shared__ int job;
  for (int round = 0; round < 5; ++round) {
    if (t == 0) job = atomicAdd(flag, 1);
    __syncthreads();
    out[job * 64 + t] = 1;
    SYNC_IF_FIXED();
  }
}

// Only the lane that writes is left in the word's latest stamp.
KERNEL(race, half_warps_read_a_word_each, 1, 32) {
  int sum = 0;
#pragma unroll 1
  for (int turn = 0; turn < 3; ++turn) {
    sum += data[100 + t / 16 * 50];
    out[t] = sum;
  }
  if (fixed) __syncwarp();
  if (t == 15) data[100] = sum + 1;
}

KERNEL(race, half_warps_write_one_row, 1, 32) { data[t < 16 ? t : t - !fixed] = t + 1; }
