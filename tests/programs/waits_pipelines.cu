// Pipelines on mbarriers and named barriers, and waits inside clusters.
// nvcc: -arch=sm_90 -lineinfo
// nvcc: -arch=sm_90 -G
// run: -- phases => pass
// run: -- phases flawed => hang barrier
// run: -- tail => pass
// run: -- tail flawed => hang barrier
// run: -- ping_pong => pass
// run: -- ping_pong flawed => hang barrier
// run: -- remote_arrival => pass
// run: -- remote_arrival flawed => hang barrier
// run: -- token => pass
// run: -- token flawed => hang no-signal|barrier
// run: -- all_clusters => pass
// run: -- all_clusters flawed => hang residency
#include <cooperative_groups.h>

#include <cstdint>

#include "waits.h"

using cooperative_groups::this_cluster;

__device__ unsigned in_shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

struct Mbarrier {
  uint64_t state;

  __device__ void init(unsigned arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(in_shared(this)), "r"(arrivals) : "memory");
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __device__ void arrive() { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(in_shared(this)) : "memory"); }
  __device__ void arrive_in(unsigned rank) {
    asm volatile(
        "{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1;"
        "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [a]; }" ::"r"(in_shared(this)),
        "r"(rank)
        : "memory");
  }
  __device__ void fetch(void* target, const void* source, unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(in_shared(this)), "r"(bytes) : "memory");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                     in_shared(target)),
                 "l"(__cvta_generic_to_global(source)), "r"(bytes), "r"(in_shared(this))
                 : "memory");
  }
  __device__ void wait(unsigned parity) {
    asm volatile("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra AGAIN; }" ::"r"(
                     in_shared(this)),
                 "r"(parity)
                 : "memory");
  }
};

constexpr int kStages = 3, kTile = 64, kTiles = 10;

// A producer warp fetches tiles for two consumer warps, through full and empty barriers.
__global__ void sum_tiles(const int* in, int* sum, unsigned first_parity, int tiles_fetched) {
  __shared__ alignas(16) int stages[kStages][kTile];
  __shared__ Mbarrier full[kStages], empty[kStages];
  if (threadIdx.x < kStages) {
    full[threadIdx.x].init(1);
    empty[threadIdx.x].init(kTile);
  }
  __syncthreads();
  if (threadIdx.x == kTile) {
    for (int tile = 0; tile < tiles_fetched; ++tile) {
      const int stage = tile % kStages;
      empty[stage].wait((tile / kStages + first_parity) % 2);
      full[stage].fetch(stages[stage], in + tile * kTile, sizeof stages[stage]);
    }
  } else if (threadIdx.x < kTile) {
    for (int tile = 0; tile < kTiles; ++tile) {
      const int stage = tile % kStages;
      full[stage].wait(tile / kStages % 2);
      atomicAdd(sum, stages[stage][threadIdx.x] & 1);
      empty[stage].arrive();
    }
  }
}

void run_pipeline(unsigned first_parity, int tiles_fetched) {
  int *in = zeroed(kTiles * kTile), *sum = zeroed();
  OK(cudaMemset(in, 1, kTiles * kTile * sizeof(int)));
  sum_tiles<<<2, kTile + 32>>>(in, sum, first_parity, tiles_fetched);
  EXPECT(fetch(sum) == 2 * kTiles * kTile);
}

// The flaw: the producer starts with the consumers' parity, and waits for stages to be emptied that were never filled.
void phases(bool flawed) { run_pipeline(flawed ? 0 : 1, kTiles); }

// The flaw: the producer fetches only whole rounds of stages, and exits.
void tail(bool flawed) { run_pipeline(1, flawed ? kTiles / kStages * kStages : kTiles); }

// Two pairs of warps take turns through named barriers. The flaw: nobody gives the first pair its first turn.
__global__ void take_turns(int* digits, bool flawed) {
  const int pair = threadIdx.x / 64;
  const auto give_turn = [&] { asm volatile("bar.arrive %0, 128;" ::"r"(2 - pair) : "memory"); };
  if (pair == 1 && !flawed) give_turn();
  for (int turn = 0; turn < 3; ++turn) {
    asm volatile("bar.sync %0, 128;" ::"r"(1 + pair) : "memory");
    if (threadIdx.x % 64 == 0) *digits = *digits * 10 + 1 + pair;
    if (pair == 0 || turn < 2) give_turn();
  }
}

void ping_pong(bool flawed) {
  int* digits = zeroed();
  take_turns<<<1, 128>>>(digits, flawed);
  EXPECT(fetch(digits) == 121212);
}

// Every block of a cluster reports to the first one's mbarrier. The flaw: each arrives at its own.
__global__ void __cluster_dims__(4) report_to_leader(int* clusters, bool flawed) {
  __shared__ Mbarrier reported;
  const unsigned rank = this_cluster().block_rank();
  if (threadIdx.x == 0) reported.init(4);
  this_cluster().sync();
  if (threadIdx.x == 0) reported.arrive_in(flawed ? rank : 0);
  if (rank == 0 && threadIdx.x == 32) {
    reported.wait(0);
    atomicAdd(clusters, 1);
  }
  this_cluster().sync();
}

void remote_arrival(bool flawed) {
  int* clusters = zeroed();
  report_to_leader<<<12, 64>>>(clusters, flawed);
  EXPECT(fetch(clusters) == 3);
}

// A token goes round a cluster through distributed shared memory. The flaw: the last block does not wrap round.
__global__ void __cluster_dims__(4) circulate(int* laps, bool flawed) {
  __shared__ int inbox;
  const unsigned rank = this_cluster().block_rank();
  if (threadIdx.x == 0) inbox = rank == 0;
  this_cluster().sync();
  volatile int* next = this_cluster().map_shared_rank(&inbox, flawed ? min(rank + 1, 3U) : (rank + 1) % 4);
  for (int lap = 1; lap <= 3 && threadIdx.x == 0; ++lap) {
    while (*(volatile int*)&inbox < lap) {
    }
    atomicAdd(laps, 1);
    *next = lap + (rank == 3);
  }
  this_cluster().sync();
}

void token(bool flawed) {
  int* laps = zeroed();
  circulate<<<8, 32>>>(laps, flawed);
  EXPECT(fetch(laps) == 24);
}

__global__ void __cluster_dims__(8) meet(int* arrived) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrived, 1);
  while (atomicAdd(arrived, 0) < gridDim.x) {
  }
}

// A barrier over a grid of clusters. The flaw: it counts SMs, but some of an H100's cannot form a cluster of eight.
void all_clusters(bool flawed) {
  constexpr int kSharedBytes = 200 * 1024;
  OK(cudaFuncSetAttribute(meet, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  const cudaLaunchConfig_t shape{8, 32, kSharedBytes};
  int clusters = 132 / 8;
  if (!flawed) OK(cudaOccupancyMaxActiveClusters(&clusters, meet, &shape));
  int* arrived = zeroed();
  meet<<<8 * clusters, 32, kSharedBytes>>>(arrived);
  EXPECT(fetch(arrived) == 8 * clusters);
}

int main(int argc, char** argv) {
  return run_named(argc, argv,
                   {{"phases", phases},
                    {"tail", tail},
                    {"ping_pong", ping_pong},
                    {"remote_arrival", remote_arrival},
                    {"token", token},
                    {"all_clusters", all_clusters}});
}
