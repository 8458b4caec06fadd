// Waits made of libcu++ and cooperative groups.
// nvcc: -arch=sm_80 -lineinfo
// nvcc: -arch=sm_80 -G
// run: -- relay => pass
// run: -- relay flawed => hang no-signal
// run: -- smoothing => pass
// run: -- smoothing flawed => hang barrier
// run: --sms 3 -- rounds => pass
// run: --sms 3 -- rounds flawed => hang residency
// run: -- gather => pass
// run: -- gather flawed => hang no-signal
// run: -- permits => pass
// run: -- permits flawed => hang no-signal
// run: -- patience => pass
// run: -- patience flawed => hang no-signal
// run: -- converge => pass
// run: -- converge flawed => hang barrier
#include <cooperative_groups.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/semaphore>

#include "waits.h"

constexpr auto kDevice = cuda::thread_scope_device;
using GridBarrier = cuda::barrier<kDevice>;
using Latch = cuda::latch<kDevice>;
using Permits = cuda::counting_semaphore<kDevice, 4>;

template <class T>
__global__ void construct(T* place, int count) {
  new (place) T(count);
}

template <class T>
T* constructed(int count) {
  T* place = zeroed<T>();
  construct<<<1, 1>>>(place, count);
  return place;
}

// A baton goes from the last warp to the first. The flaw: warp 5 passes it on by two places.
__global__ void pass_baton(int* word, bool flawed) {
  if (threadIdx.x % 32 != 0) return;
  const int place = (gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x)) / 32;
  cuda::atomic_ref<int, kDevice> baton(*word);
  for (int seen = baton.load(); seen != place; seen = baton.load()) baton.wait(seen);
  baton.store(place + 1 + (flawed && place == 5));
  baton.notify_all();
}

void relay(bool flawed) {
  int* baton = zeroed();
  pass_baton<<<3, 128>>>(baton, flawed);
  EXPECT(fetch(baton) == 12);
}

// Threads leave a loop at different times. The flaw: they do not drop out of its barrier.
__global__ void smooth(int* total, bool flawed) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  for (unsigned round = 0; round <= threadIdx.x / 24; ++round) {
    atomicAdd(total, 1);
    barrier.arrive_and_wait();
  }
  if (!flawed) barrier.arrive_and_drop();
}

void smoothing(bool flawed) {
  int* total = zeroed();
  smooth<<<2, 72>>>(total, flawed);
  EXPECT(fetch(total) == 2 * 24 * (1 + 2 + 3));
}

// A barrier over the whole grid. The flaw: one block more than fits.
__global__ void in_rounds(GridBarrier* barrier, int* total) {
  for (int round = 0; round < 3; ++round) {
    __syncthreads();
    if (threadIdx.x != 0) continue;
    atomicAdd(total, 1);
    barrier->arrive_and_wait();
  }
}

void rounds(bool flawed) {
  constexpr int kSharedBytes = 45000;
  const int blocks = most_resident_blocks(in_rounds, 32, kSharedBytes) + flawed;
  int* total = zeroed();
  in_rounds<<<blocks, 32, kSharedBytes>>>(constructed<GridBarrier>(blocks), total);
  EXPECT(fetch(total) == 3 * blocks);
}

// Thread 0 waits for all the others. The flaw: the latch counts thread 0 too.
__global__ void gather_parts(Latch* latch, int* sum) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    latch->wait();
    sum[1] = atomicAdd(sum, 0);
  } else {
    atomicAdd(sum, 2);
    latch->count_down();
  }
}

void gather(bool flawed) {
  int* sum = zeroed(2);
  gather_parts<<<5, 50>>>(constructed<Latch>(flawed ? 250 : 249), sum);
  EXPECT(fetch(sum + 1) == 2 * 249);
}

// Two permits for 40 threads. The flaw: an early return keeps its permit, so at most two of those get through.
__global__ void use_permit(Permits* permits, int* served, bool flawed) {
  permits->acquire();
  if (threadIdx.x % 4 == 3 && flawed) return;
  atomicAdd(served, 1);
  permits->release();
}

void permits(bool flawed) {
  int* served = zeroed();
  use_permit<<<5, 8>>>(constructed<Permits>(2), served, flawed);
  EXPECT(fetch(served) == 40);
}

// No permit ever comes, and the wait gives up after a minute. The flaw: it then waits without a limit.
__global__ void wait_a_while(Permits* permits, int* timeouts, bool flawed) {
  if (permits->try_acquire_for(cuda::std::chrono::seconds(60))) return;
  atomicAdd(timeouts, 1);
  if (flawed) permits->acquire();
}

void patience(bool flawed) {
  int* timeouts = zeroed();
  wait_a_while<<<2, 3>>>(constructed<Permits>(0), timeouts, flawed);
  EXPECT(fetch(timeouts) == 6);
}

// Blocks iterate until all are done. The flaw: each stops when it alone is, and the others stay in grid.sync().
__global__ void iterate(int* steps, bool flawed) {
  const auto grid = cooperative_groups::this_grid();
  for (unsigned step = 0; step <= (flawed ? blockIdx.x : gridDim.x - 1); ++step) {
    if (threadIdx.x == 0) atomicAdd(steps, 1);
    grid.sync();
  }
}

void converge(bool flawed) {
  int* steps = zeroed();
  void* arguments[] = {&steps, &flawed};
  OK(cudaLaunchCooperativeKernel(iterate, 4, 64, arguments));
  EXPECT(fetch(steps) == 16);
}

int main(int argc, char** argv) {
  return run_named(argc, argv,
                   {{"relay", relay},
                    {"smoothing", smoothing},
                    {"rounds", rounds},
                    {"gather", gather},
                    {"permits", permits},
                    {"patience", patience},
                    {"converge", converge}});
}
