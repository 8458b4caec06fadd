// Kernels that launch kernels. Without arguments, an H100 passes too, except that its cudaMemsetAsync leaves zeros.
// nvcc: -arch=sm_75 -rdc=true -lineinfo
// run: => pass
// run: -- concurrent => pass
// run: -- tail => hang no-signal
// run: -- refused => finding invalid-launch
// says: invalid configuration argument
#include <cstring>

#include "device_check.h"

__device__ unsigned leaves;
__device__ unsigned trail;
__device__ volatile int flag;
__device__ int words[8];

__global__ void tree(int depth) {
  if (depth == 0) return void(atomicAdd(&leaves, 1));
  tree<<<1, 2, 0, threadIdx.x == 0 ? cudaStreamFireAndForget : nullptr>>>(depth - 1);
}

__global__ void append(unsigned digit) { trail = trail * 10 + digit; }
__global__ void expect(const unsigned* counter, unsigned value) { CHECK(*counter == value); }
__global__ void expect_word(int index, int value) { CHECK(words[index] == value); }

__global__ void ordered() {
  expect<<<1, 1, 0, cudaStreamTailLaunch>>>(&leaves, 2 << 5);
  expect<<<1, 1, 0, cudaStreamTailLaunch>>>(&trail, 123);
  tree<<<1, 2>>>(5);

  cudaStream_t first, second;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  append<<<1, 1, 0, first>>>(1);
  append<<<1, 1, 0, first>>>(2);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event, 0);
  append<<<1, 1, 0, second>>>(3);
  cudaMemsetAsync(words, 1, 4, second);
  cudaMemcpyAsync(words + 4, words, 16, cudaMemcpyDeviceToDevice, second);
  expect_word<<<1, 1, 0, second>>>(4, 0x01010101);
  cudaStreamDestroy(first);
  CHECK(cudaGetLastError() == cudaSuccess);
}

__global__ void afterwards() {
  CHECK(leaves == 2 << 5 && trail == 123);
  cudaFuncAttributes attributes;
  int blocks = 0;
  CHECK(cudaFuncGetAttributes(&attributes, append) == cudaSuccess && attributes.maxThreadsPerBlock == 1024);
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, append, 1024, 0) == cudaSuccess && blocks == 2);
  int* block = nullptr;
  CHECK(cudaMalloc(&block, 16) == cudaSuccess && cudaFree(block) == cudaSuccess);
}

__global__ void raise_flag() { flag = 1; }

__global__ void wait_for_child(bool tail) {
  raise_flag<<<1, 1, 0, tail ? cudaStreamTailLaunch : nullptr>>>();
  while (flag == 0) {
  }
}

__global__ void refused() {
  raise_flag<<<1, 2048>>>();
  printf("%s\n", cudaGetErrorString(cudaGetLastError()));
}

int main(int count, char** arguments) {
  const auto is = [&](const char* name) { return count > 1 && std::strcmp(arguments[1], name) == 0; };
  if (is("concurrent") || is("tail")) wait_for_child<<<1, 1>>>(is("tail"));
  if (is("refused")) refused<<<1, 1>>>();
  ordered<<<1, 1>>>();
  afterwards<<<1, 1>>>();
  return verdict();
}
