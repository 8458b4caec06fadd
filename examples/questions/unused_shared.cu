// Two blocks wait for each other. Neither touches its shared memory; the argument says how many KiB each asks for.
#include <cstdio>
#include <cstdlib>

__device__ unsigned arrived;

__global__ void meet() {
  atomicAdd(&arrived, 1);
  while (atomicAdd(&arrived, 0) < gridDim.x) continue;
}

int main(int count, char** arguments) {
  const int bytes = count > 1 ? 1024 * std::atoi(arguments[1]) : 0;
  cudaFuncSetAttribute(meet, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  meet<<<2, 1, bytes>>>();
  std::puts(cudaDeviceSynchronize() == cudaSuccess ? "the blocks met" : "the kernel failed");
}
