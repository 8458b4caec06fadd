// timing NAME: one of several small programs whose fate depends, or seems to depend, on the schedule.
#include <cstdio>
#include <string>

namespace {

__device__ int words[256];

__global__ void take_tickets() {
  if (threadIdx.x % 32 == 0) printf("%d.%d:%d ", blockIdx.x, threadIdx.x / 32, atomicAdd(&words[0], 1));
}

__global__ void lose_update() {
  volatile int& sum = words[0];
  const int before = sum;
  sum = before + 1;  // the late write
}

__global__ void cross_locks() {
  while (atomicCAS(&words[blockIdx.x], 0, 1) != 0) {
  }
  while (atomicCAS(&words[1 - blockIdx.x], 0, 1) != 0) {
  }
  atomicExch(&words[0], 0);
  atomicExch(&words[1], 0);
}

__global__ void reset_too_soon() {
  atomicAdd(&words[0], 1);
  while (*static_cast<volatile int*>(words) < gridDim.x) {
  }
  if (blockIdx.x == 0) atomicExch(&words[0], 0);
}

__global__ void forget_syncwarp() {
  volatile int* shared = words;
  if (threadIdx.x == 0) shared[1] = 2;
  if (threadIdx.x == 1) shared[0] = shared[1];
}

__global__ void produce() { words[1] = 2; }
__global__ void consume() { words[0] = words[1]; }

__global__ void wait_for_predecessor() {
  volatile int* done = words;
  while (blockIdx.x > 0 && done[blockIdx.x - 1] == 0) {
  }
  done[blockIdx.x] = 2;
}

__global__ void meet() {
  atomicAdd(&words[1], 1);
  while (*static_cast<volatile int*>(words + 1) < gridDim.x) {
  }
  words[0] = 2;
}

__global__ void sum_lanes() {
#if __CUDA_ARCH__ >= 800
  words[0] = __reduce_add_sync(3, 1);
#endif
}

__global__ void answer(volatile int* mailbox) {
  while (*mailbox != 1) {
  }
  *mailbox = words[0] = 2;
}

void race_streams() {
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  cudaFuncAttributes loaded;
  cudaFuncGetAttributes(&loaded, consume);
  produce<<<1, 1, 0, streams[0]>>>();
  consume<<<1, 1, 0, streams[1]>>>();
}

// The event that would keep the kernel behind the memset is missing.
void clear_beside_kernel() {
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  void* counters = nullptr;
  cudaGetSymbolAddress(&counters, words);
  cudaMemsetAsync(counters, 0, sizeof words, streams[0]);
  meet<<<4, 1, 0, streams[1]>>>();
}

void talk_without_cuda() {
  volatile int* mailbox = nullptr;
  cudaMallocManaged(const_cast<int**>(&mailbox), sizeof *mailbox);
  answer<<<1, 1>>>(mailbox);
  *mailbox = 1;
  while (*mailbox != 2) {
  }
}

void poll() {
  meet<<<4, 1>>>();
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  constexpr int kShared = 40 * 1024;
  if (name == "tickets") take_tickets<<<4, 33>>>();
  if (name == "lost-update") lose_update<<<2, 1>>>();
  if (name == "locks") cross_locks<<<2, 1>>>();
  if (name == "reset") reset_too_soon<<<4, 1>>>();
  if (name == "lanes") forget_syncwarp<<<1, 32>>>();
  if (name == "streams") race_streams();
  if (name == "memset") clear_beside_kernel();
  if (name == "chain") wait_for_predecessor<<<256, 1, kShared>>>();
  if (name == "meet") meet<<<100, 1, kShared>>>();
  if (name == "mailbox") talk_without_cuda();
  if (name == "redux") sum_lanes<<<1, 2>>>();
  if (name == "poll") poll();
  int result = 0;
  cudaDeviceSynchronize();
  cudaMemcpyFromSymbol(&result, words, sizeof result);
  return result == 2 || name == "tickets" || name == "locks" ? 0 : 3;
}
