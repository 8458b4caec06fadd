// grid.sync() in a cooperative launch. Arguments: the number of blocks, and how many of them return before the barrier.
#include <cooperative_groups.h>

#include <cstdio>
#include <cstdlib>

__global__ void step(unsigned leaving) {
  if (blockIdx.x < leaving) return;
  cooperative_groups::this_grid().sync();
}

int main(int count, char** arguments) {
  const unsigned blocks = count > 1 ? std::atoi(arguments[1]) : 1;
  unsigned leaving = count > 2 ? std::atoi(arguments[2]) : 0;
  void* parameters[] = {&leaving};
  cudaError_t status = cudaLaunchCooperativeKernel(step, blocks, 1024, parameters);
  if (status == cudaSuccess) status = cudaDeviceSynchronize();
  std::puts(cudaGetErrorString(status));
}
