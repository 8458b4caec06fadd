// Checks that kernels make of their own results.
#pragma once

#include <cstdio>

static __device__ unsigned checks_made;
static __device__ unsigned checks_failed;

static __device__ __noinline__ void record_check(bool holds, int line) {
  atomicAdd(&checks_made, 1);
  if (!holds && atomicAdd(&checks_failed, 1) < 20) {
    printf("line %d fails in thread %d of block %d\n", line, threadIdx.x, blockIdx.x);
  }
}

#define CHECK(...) record_check((__VA_ARGS__), __LINE__)

// The program's exit status.
static int verdict() {
  unsigned made = 0;
  unsigned failed = 0;
  const cudaError_t launch = cudaGetLastError();
  const cudaError_t error = launch != cudaSuccess ? launch : cudaDeviceSynchronize();
  cudaMemcpyFromSymbol(&made, checks_made, sizeof made);
  cudaMemcpyFromSymbol(&failed, checks_failed, sizeof failed);
  std::printf("%s: %u of %u checks failed\n", cudaGetErrorName(error), failed, made);
  return error == cudaSuccess && made != 0 && failed == 0 ? 0 : 1;
}
