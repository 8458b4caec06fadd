// Streams, events, callbacks and launches, from one host thread and from many.
// nvcc: -arch=sm_90
// nvcc: -arch=sm_90 --default-stream per-thread -cudart shared
// run: --gpu h100 => pass
// says: printed at exit
// says: after exit: cudaErrorCudartUnloading
#include <thread>
#include <vector>

#include "expect.h"

__global__ void hold(volatile int* gate) {
  while (*gate == 0) {
  }
}
__global__ void append(int* word, int digit) { *word = *word * 10 + digit; }
__global__ void count(int* word) { atomicAdd(word, 1); }
__global__ void __launch_bounds__(256) cluster_size(unsigned* size) { *size = __clusterSizeInBlocks(); }
__global__ void farewell() { printf("printed at exit\n"); }

int* new_word() {
  int* word;
  OK(cudaMallocHost(&word, sizeof *word));
  *word = 0;
  return word;
}

void events_and_callbacks() {
  int *gate = new_word(), *word = new_word();
  cudaStream_t first, second;
  cudaEvent_t start, end;
  float milliseconds;
  OK(cudaStreamCreate(&first));
  OK(cudaStreamCreateWithPriority(&second, cudaStreamNonBlocking, -100));
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&end));
  EXPECT_STATUS(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, end));
  OK(cudaEventRecord(start, first));
  hold<<<1, 1, 0, first>>>(gate);
  append<<<1, 1, 0, first>>>(word, 1);
  OK(cudaEventRecord(end, first));
  OK(cudaStreamDestroy(first));
  OK(cudaStreamWaitEvent(second, end));
  OK(cudaLaunchHostFunc(
      second,
      [](void* data) {
        EXPECT_STATUS(cudaErrorNotPermitted, cudaDeviceSynchronize());
        *static_cast<int*>(data) += 1;
      },
      word));
  append<<<1, 1, 0, second>>>(word, 3);

  EXPECT(cudaStreamQuery(second) == cudaErrorNotReady && cudaEventQuery(end) == cudaErrorNotReady);
  OK(cudaGetLastError());
  EXPECT_STATUS(cudaErrorInvalidResourceHandle, cudaStreamQuery(first));
  *gate = 1;
  while (cudaStreamQuery(second) == cudaErrorNotReady) {
  }
  EXPECT(*word == 23);
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT(milliseconds > 0);
  int priority;
  OK(cudaStreamGetPriority(second, &priority));
  EXPECT(priority == -5);
}

void default_stream() {
  unsigned long long null_id, legacy_id, own_id;
  OK(cudaStreamGetId(nullptr, &null_id));
  OK(cudaStreamGetId(cudaStreamLegacy, &legacy_id));
  OK(cudaStreamGetId(cudaStreamPerThread, &own_id));
  EXPECT(legacy_id != own_id);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  EXPECT(null_id == own_id);
#else
  EXPECT(null_id == legacy_id);
#endif
}

void many_threads() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([] {
      int* word;
      OK(cudaMalloc(&word, 4));
      OK(cudaMemset(word, 0, 4));
      for (int launch = 0; launch < 1500; ++launch) count<<<2, 3>>>(word);
      EXPECT(fetch(word) == 9000);
      OK(cudaFree(word));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void attributes() {
  cudaFuncAttributes function;
  OK(cudaFuncGetAttributes(&function, cluster_size));
  EXPECT(function.maxThreadsPerBlock == 256 && function.ptxVersion == 90 &&
         function.maxDynamicSharedSizeBytes == 49152);
  int blocks;
  size_t bytes;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count, 32, 48000));
  EXPECT(blocks == 4);
  OK(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, count, 6, 32));
  EXPECT(bytes == 233472 / 6 - 1024);

  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {4, 1, 1};
  const cudaLaunchConfig_t config{8, 32, 0, nullptr, &cluster, 1};
  OK(cudaOccupancyMaxActiveClusters(&blocks, cluster_size, &config));
  EXPECT(blocks == 248);
  OK(cudaOccupancyMaxPotentialClusterSize(&blocks, cluster_size, &config));
  EXPECT(blocks == 8);
  int* size = new_word();
  OK(cudaLaunchKernelEx(&config, cluster_size, reinterpret_cast<unsigned*>(size)));
  EXPECT(fetch(size) == 4);
}

int main() {
  std::atexit([] { printf("after exit: %s\n", cudaGetErrorName(cudaDeviceSynchronize())); });
  events_and_callbacks();
  default_stream();
  many_threads();
  attributes();
  farewell<<<1, 1>>>();
  hold<<<1, 1>>>(new_word());  // still spinning at exit, which is no hang
}
