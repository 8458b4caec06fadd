// Waits that only look like hangs, hangs that cannot be proved, and one of a whole GPU.
// nvcc: -lineinfo -g
// run: -- crowd => hang residency
// says: 264 blocks (blocks 0-263) wait here
// says: needed 265 resident at once
// run: --sms 1 -- dawdling => hang residency
// run: -- late => pass
// run: -- relay => pass
// run: --time-limit 1 -- locked => time-limit
// says: depends on memory that keeps changing
// run: --time-limit 0.5 -- queried => time-limit
// says: no host thread is blocked in a CUDA call
#include <sys/select.h>

#include <chrono>
#include <string>
#include <thread>

#include "waits.h"

__global__ void meet(volatile int* arrived) {
  if (threadIdx.x == 0) atomicAdd(const_cast<int*>(arrived), 1);
  while (*arrived < gridDim.x) continue;
}

// A queued block takes its time to arrive, and the copy behind the kernel must not get the credit.
__global__ void dawdle(volatile int* arrived, volatile int* never) {
  if (threadIdx.x != 0) return;
  for (const long long start = clock64(); blockIdx.x == 2 && *never == 0 && clock64() - start < 1'000'000;) continue;
  atomicAdd(const_cast<int*>(arrived), 1);
  while (*arrived < gridDim.x) continue;
}

// Every turn looks the same to the waiter, but its partner's counter will reach the flag.
__global__ void signal_late(volatile int* flag, volatile int* never) {
  if (blockIdx.x == 0) {
    while (*flag == 0) continue;
    *never = 1;
  }
  for (unsigned spins = 0; *never == 0; ++spins) *flag = spins >> 19;
}

// The host's flag reaches the loop's exit only through shared memory.
__global__ void relay(volatile int* from_host) {
  __shared__ int latest;
  int seen = 0;
  while (seen == 0) {
    if (threadIdx.x == 0) latest = *from_host;
    __syncthreads();
    seen = latest;
    __syncthreads();
  }
}

__global__ void poll_under_lock(int* lock, volatile int* flag) {
  for (int seen = 0; seen == 0; atomicExch(lock, 0)) {
    while (atomicCAS(lock, 0, 1) != 0) continue;
    seen = *flag;
  }
}

int main(int, char** argv) {
  const std::string what = argv[1];
  int* words = zeroed(2);
  std::thread writer;
  if (what == "crowd") meet<<<265, 1024>>>(words);
  if (what == "dawdling") {
    int arrived = 0;
    dawdle<<<3, 1024>>>(words, words + 1);
    OK(cudaMemcpy(&arrived, words, sizeof arrived, cudaMemcpyDeviceToHost));
  }
  if (what == "late") signal_late<<<2, 1>>>(words, words + 1);
  if (what == "locked") poll_under_lock<<<2, 1>>>(words, words + 1);
  if (what == "relay") {
    int* flag;
    OK(cudaMallocHost(&flag, sizeof(int)));
    *flag = 0;
    relay<<<2, 64>>>(flag);
    writer = std::thread([flag] {
      timespec length{0, 700'000'000};
      pselect(0, nullptr, nullptr, nullptr, &length, nullptr);
      *static_cast<volatile int*>(flag) = 1;
    });
  }
  if (what == "queried") {
    meet<<<265, 1024>>>(words);
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  OK(cudaDeviceSynchronize());
  if (writer.joinable()) writer.join();
}
