// Loops that keep busy while they wait, and loops that wait for nothing.
// nvcc: -arch=sm_75 -lineinfo
// nvcc: -arch=sm_75 -G
// run: -- chatty => pass
// run: -- chatty flawed => hang no-signal
// run: -- statistics => pass
// run: -- statistics flawed => hang no-signal
// run: -- scan => pass
// run: -- scan flawed => hang no-signal
// run: -- watchdog => pass
// run: -- watchdog flawed => hang no-signal
// run: -- lookback => pass
// run: -- lookback flawed => hang no-signal
// run: -- bisect => pass
// run: -- bisect flawed => hang endless-loop
// run: -- narrow => pass
// run: -- narrow flawed => hang endless-loop
// run: -- probe => pass
// run: -- probe flawed => hang endless-loop|no-signal
// run: -- halves => pass
// run: -- halves flawed => hang barrier
#include "waits.h"

// The last block raises flag 0. The flaw, in the next three programs: it raises flag 1.
__device__ bool signals(volatile int* flags, bool flawed) {
  if (blockIdx.x + 1 < gridDim.x) return false;
  if (threadIdx.x == 0) flags[flawed] = 1;
  return true;
}

__global__ void wait_and_print(volatile int* flags, int* done, bool flawed) {
  if (signals(flags, flawed)) return;
  for (unsigned spins = 1; flags[0] == 0; ++spins) {
    if (threadIdx.x == 0 && spins % 100000 == 0) printf("block %d has polled %u times\n", blockIdx.x, spins);
  }
  atomicAdd(done, 1);
}

// Its counters lie in the same allocation as the flag.
__global__ void wait_and_count(volatile int* flags, int* done, bool flawed) {
  if (signals(flags, flawed)) return;
  while (flags[0] == 0) {
    atomicAdd(const_cast<int*>(flags) + 2, 1);
    if (threadIdx.x == 0) flags[3 + blockIdx.x] = clock();
  }
  atomicAdd(done, 1);
}

// Looks at every third flag in turn, so its state repeats only after several rounds.
__global__ void wait_for_any(volatile int* flags, int* done, bool flawed) {
  if (signals(flags, flawed)) return;
  for (int mailbox = threadIdx.x % 7; flags[3 * mailbox] == 0;) mailbox = (mailbox + 1) % 7;
  atomicAdd(done, 1);
}

template <void (*kKernel)(volatile int*, int*, bool)>
void wait_for_last_block(bool flawed) {
  int* done = zeroed();
  kKernel<<<4, 64>>>(zeroed(32), done, flawed);
  EXPECT(fetch(done) == 3 * 64);
}

// One thread raises a stop flag after twenty billion cycles. The flaw: the others poll a stale copy of the flag.
__global__ void run_until_stopped(volatile int* stop, int* stopped, bool flawed) {
  if (blockIdx.x == 1 && threadIdx.x == 7) {
    for (const long long start = clock64(); clock64() - start < 20000000000LL;) {
    }
    *stop = 1;
  }
  __shared__ volatile int copy;
  if (threadIdx.x == 32) copy = 0;
  if (threadIdx.x >= 32) __syncwarp();
  while ((flawed && threadIdx.x >= 32 ? copy : *stop) == 0) {
  }
  atomicAdd(stopped, 1);
}

void watchdog(bool flawed) {
  int* stopped = zeroed();
  run_until_stopped<<<2, 64>>>(zeroed(), stopped, flawed);
  EXPECT(fetch(stopped) == 128);
}

// A warp polls the 32 tiles before its own, and votes. The flaw: 0 means "not ready", and one tile's sum is 0.
__global__ void sum_earlier_tiles(volatile int* sums, int* out, bool flawed) {
  if (threadIdx.x == 0) sums[blockIdx.x] = flawed && blockIdx.x == 37 ? 0 : 2;
  const int tile = blockIdx.x - 1 - threadIdx.x;
  int sum;
  do {
    sum = tile < 0 ? 2 : sums[tile];
  } while (__any_sync(~0U, sum == 0));
  atomicAdd(out, sum);
}

void lookback(bool flawed) {
  int* out = zeroed();
  sum_earlier_tiles<<<50, 32>>>(zeroed(50), out, flawed);
  EXPECT(fetch(out) == 50 * 64);
}

// Integer square roots. The flaw: the middle rounds down, so the range stops shrinking.
__global__ void square_roots(int* out, int round_up) {
  int low = 0, high = 100;
  while (low < high) {
    const int middle = (low + high + round_up) / 2;
    if (middle * middle <= threadIdx.x) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  out[threadIdx.x] = low;
}

void bisect(bool flawed) {
  int* out = zeroed(100);
  square_roots<<<1, 100>>>(out, !flawed);
  EXPECT(fetch(out + 99) == 9);
}

// The flaw: an 8-bit counter never reaches 300. The volatile store keeps the compiler from assuming that it does.
__global__ void count_up(volatile int* out, int limit) {
  for (unsigned char i = 0; i < limit; ++i) out[threadIdx.x] = i;
}

void narrow(bool flawed) {
  int* out = zeroed(40);
  count_up<<<1, 40>>>(out, flawed ? 300 : 200);
  EXPECT(fetch(out + 39) == 199);
}

// Open addressing. The flaw: there are more keys than slots.
__global__ void insert_keys(int* table, int slots, int* inserted) {
  const int key = 1 + blockIdx.x * blockDim.x + threadIdx.x;
  for (int slot = key * 7 % slots; atomicCAS(&table[slot], 0, key) != 0;) slot = (slot + 1) % slots;
  atomicAdd(inserted, 1);
}

void probe(bool flawed) {
  int* inserted = zeroed();
  insert_keys<<<2, 64>>>(zeroed(131), flawed ? 101 : 131, inserted);
  EXPECT(fetch(inserted) == 128);
}

// Half of a warp shuffles while the other half waits in a block barrier. The flaw: the mask names the whole warp.
__global__ void sum_low_half(int* out, unsigned mask) {
  __shared__ int sum;
  if (threadIdx.x < 16) {
    int value = threadIdx.x;
    for (int distance = 8; distance > 0; distance /= 2) value += __shfl_xor_sync(mask, value, distance);
    if (threadIdx.x == 0) sum = value;
  }
  __syncthreads();
  atomicAdd(out, sum);
}

void halves(bool flawed) {
  int* out = zeroed();
  sum_low_half<<<1, 64>>>(out, flawed ? ~0U : 0xffff);
  EXPECT(fetch(out) == 64 * 120);
}

int main(int argc, char** argv) {
  return run_named(argc, argv,
                   {{"chatty", wait_for_last_block<wait_and_print>},
                    {"statistics", wait_for_last_block<wait_and_count>},
                    {"scan", wait_for_last_block<wait_for_any>},
                    {"watchdog", watchdog},
                    {"lookback", lookback},
                    {"bisect", bisect},
                    {"narrow", narrow},
                    {"probe", probe},
                    {"halves", halves}});
}
