// The 32 lanes of one warp take turns, each waiting for the one before it.
#include <cstdio>

__device__ volatile unsigned turn;

__global__ void take_turns() {
  while (turn != threadIdx.x) continue;
  turn = threadIdx.x + 1;
}

int main() {
  take_turns<<<1, 32>>>();
  std::puts(cudaDeviceSynchronize() == cudaSuccess ? "every lane had its turn" : "the kernel failed");
}
