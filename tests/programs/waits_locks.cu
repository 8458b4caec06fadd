// Locks, queues and rings written by hand.
// nvcc: -arch=sm_75 -lineinfo
// nvcc: -arch=sm_75 -G
// run: -- ticket => pass
// run: -- ticket flawed => hang no-signal
// run: -- mcs => pass
// run: -- mcs flawed => hang no-signal
// run: -- upgrade => pass
// run: -- upgrade flawed => hang no-signal
// run: -- philosophers => pass
// run: -- philosophers flawed => hang no-signal
// run: -- tree => pass
// run: -- tree flawed => hang no-signal
// run: -- ring => pass
// run: -- ring flawed => hang no-signal
// run: --sms 2 -- stages => pass
// run: --sms 2 -- stages flawed => hang residency
// run: --gpu p100 -- buckets => pass
// run: --gpu p100 -- buckets flawed => hang lockstep
// run: --gpu v100 -- buckets flawed => pass
#include "waits.h"

__device__ __noinline__ void wait_for(const volatile int* word, int value) {
  while (*word != value) {
  }
  __threadfence();
}

__device__ __noinline__ void post(volatile int* word, int value) {
  __threadfence();
  *word = value;
}

__device__ int thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }

struct TicketLock {
  int next, serving;
};

// Every lane takes a ticket lock, and backs off by its place in the line. The flaw: one ticket is drawn and not used.
__global__ void count_in_turn(TicketLock* lock, int* count, bool flawed) {
  const int ticket = atomicAdd(&lock->next, 1);
  if (flawed && ticket == 70) return;
  for (int ahead; (ahead = ticket - *(volatile int*)&lock->serving) != 0;) __nanosleep(20 * ahead);
  __threadfence();
  ++*count;
  post(&lock->serving, ticket + 1);
}

void ticket(bool flawed) {
  int* count = zeroed();
  count_in_turn<<<3, 48>>>(zeroed<TicketLock>(), count, flawed);
  EXPECT(fetch(count) == 144);
}

struct McsNode {
  int next, granted;
};

// An MCS queue lock, where node 0 stands for none. The flaw: the tail is not cleared when the queue empties.
__global__ void count_in_queue(int* tail, McsNode* nodes, int* count, bool flawed) {
  const int me = 1 + thread_in_grid();
  volatile McsNode& node = nodes[me];
  node.next = node.granted = 0;
  __threadfence();
  if (const int before = atomicExch(tail, me)) {
    post(&nodes[before].next, me);
    wait_for(&node.granted, 1);
  }
  __threadfence();
  ++*count;
  __threadfence();
  if (atomicCAS(tail, me, flawed ? me : 0) == me) return;
  while (node.next == 0) {
  }
  post(&nodes[node.next].granted, 1);
}

void mcs(bool flawed) {
  int *tail = zeroed(), *count = zeroed();
  McsNode* nodes = zeroed<McsNode>(81);
  for (int launch = 0; launch < 2; ++launch) count_in_queue<<<4, 20>>>(tail, nodes, count, flawed);
  EXPECT(fetch(count) == 160);
}

// A readers-writer lock: the number of readers, or -1. The flaw: a reader asks to write without letting go first.
__global__ void read_then_write(int* lock, int* count, bool flawed) {
  for (;;) {
    const int readers = *(volatile int*)lock;
    if (readers >= 0 && atomicCAS(lock, readers, readers + 1) == readers) break;
  }
  if (!flawed) atomicSub(lock, 1);
  while (atomicCAS(lock, 0, -1) != 0) {
  }
  __threadfence();
  ++*count;
  post(lock, 0);
}

void upgrade(bool flawed) {
  int* count = zeroed();
  read_then_write<<<6, 5>>>(zeroed(), count, flawed);
  EXPECT(fetch(count) == 30);
}

__device__ void take(int* fork) {
  for (unsigned pause = 8; atomicExch_block(fork, 1) != 0; pause = min(2 * pause, 512U)) __nanosleep(pause);
  __threadfence_block();
}

// Five warps share five forks. The flaw: a barrier between the two forks makes sure that each holds one.
__global__ void dine(int* meals, bool flawed) {
  __shared__ int forks[5];
  const int seat = threadIdx.x / 32, neighbour = (seat + 1) % 5;
  const bool eats = threadIdx.x % 32 == 0;
  if (eats) forks[seat] = 0;
  __syncthreads();
  if (eats) take(&forks[flawed ? seat : min(seat, neighbour)]);
  if (flawed) __syncthreads();
  if (!eats) return;
  take(&forks[flawed ? neighbour : max(seat, neighbour)]);
  atomicAdd(meals, 1);
  post(&forks[seat], 0);
  post(&forks[neighbour], 0);
}

void philosophers(bool flawed) {
  int* meals = zeroed();
  dine<<<2, 160>>>(meals, flawed);
  EXPECT(fetch(meals) == 10);
}

constexpr int kNodes = 255;

struct WorkQueue {
  int head, tail, finished;
  int slots[kNodes + 1024];  // 0: not yet filled
};

// Persistent workers walk a tree from its root, and stop when every node is finished. The flaw: leaves are not counted.
__global__ void walk(WorkQueue* queue, bool flawed) {
  volatile WorkQueue& seen = *queue;
  if (thread_in_grid() == 0) seen.slots[atomicAdd(&queue->tail, 1)] = 1;
  for (;;) {
    const int slot = atomicAdd(&queue->head, 1);
    int node;
    while ((node = seen.slots[slot]) == 0) {
      if (seen.finished == kNodes) return;
    }
    for (int child = 2 * node; child <= min(2 * node + 1, kNodes); ++child)
      seen.slots[atomicAdd(&queue->tail, 1)] = child;
    if (!flawed || 2 * node <= kNodes) atomicAdd(&queue->finished, 1);
  }
}

void tree(bool flawed) {
  WorkQueue* queue = zeroed<WorkQueue>();
  walk<<<4, 40>>>(queue, flawed);
  EXPECT(fetch(&queue->finished) == kNodes);
}

// One warp feeds another through a ring, and the consumer returns slots in batches. The flaw: a batch exceeds the ring.
__global__ void stream_through_ring(int* sum, int batch) {
  constexpr int kSlots = 8, kItems = 120;
  __shared__ volatile int slots[kSlots], written, freed;
  if (threadIdx.x == 0) written = freed = 0;
  __syncthreads();
  for (int item = 0; item < kItems; ++item) {
    if (threadIdx.x == 32) {
      while (item - freed == kSlots) {
      }
      slots[item % kSlots] = item;
      post(&written, item + 1);
    } else if (threadIdx.x == 0) {
      while (written == item) {
      }
      __threadfence_block();
      *sum += slots[item % kSlots];
      if ((item + 1) % batch == 0) post(&freed, item + 1);
    }
  }
}

void ring(bool flawed) {
  int* sum = zeroed();
  stream_through_ring<<<1, 64>>>(sum, flawed ? 10 : 4);
  EXPECT(fetch(sum) == 119 * 120 / 2);
}

// Half of the blocks produce and half consume. The flaw: the consumers come first, and fill the GPU.
__global__ void two_stages(int* ready, int* consumed, bool flawed) {
  const int half = gridDim.x / 2, item = blockIdx.x % half;
  const bool consumes = (blockIdx.x < half) == flawed;
  if (threadIdx.x == 0) consumes ? wait_for(&ready[item], 1) : post(&ready[item], 1);
  __syncthreads();
  if (consumes) atomicAdd(consumed, 1);
}

void stages(bool flawed) {
  const int half = most_resident_blocks(two_stages, 512);
  int* consumed = zeroed();
  two_stages<<<2 * half, 512>>>(zeroed(half), consumed, flawed);
  EXPECT(fetch(consumed) == half * 512);
}

// Lanes of a warp contend for the locks of a few buckets. The flaw, before Volta: the winner waits for the losers to
// leave the loop before it can release. The twin lets one lane try at a time.
template <bool kFlawed>
__global__ void fill_buckets(int* locks, int* counts) {
  const int bucket = threadIdx.x % 3;
  for (int turn = 0; turn < (kFlawed ? 1 : 32); ++turn) {
    if (kFlawed || turn == threadIdx.x % 32) {
      while (atomicExch(&locks[bucket], 1) != 0) {
      }
      __threadfence();
      ++counts[bucket];
      post(&locks[bucket], 0);
    }
    if (!kFlawed) __syncwarp();
  }
}

void buckets(bool flawed) {
  int* counts = zeroed(3);
  (flawed ? fill_buckets<true> : fill_buckets<false>)<<<2, 96>>>(zeroed(3), counts);
  EXPECT(fetch(counts + 2) == 64);
}

int main(int argc, char** argv) {
  return run_named(argc, argv,
                   {{"ticket", ticket},
                    {"mcs", mcs},
                    {"upgrade", upgrade},
                    {"philosophers", philosophers},
                    {"tree", tree},
                    {"ring", ring},
                    {"stages", stages},
                    {"buckets", buckets}});
}
