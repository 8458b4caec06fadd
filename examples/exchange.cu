// Each block posts a value, waits until all the others have, and takes its neighbour's.
// That works only if all 132 blocks are resident at once: they are on an H100, but an H20 has 78 SMs.
#include <cstdio>
#include <vector>

constexpr int kBlocks = 132;  // one for each SM of the GPU that this was written on
constexpr int kThreads = 1024;
constexpr int kSharedBytes = 200 * 1024;

__global__ void exchange(volatile unsigned* arrived, volatile int* posted, int* taken) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = blockIdx.x;
  __syncthreads();
  if (threadIdx.x != 0) return;

  posted[blockIdx.x] = tile[kThreads - 1];
  __threadfence();
  atomicAdd(const_cast<unsigned*>(arrived), 1);
  while (*arrived < gridDim.x) continue;
  __threadfence();
  taken[blockIdx.x] = posted[(blockIdx.x + 1) % gridDim.x];
}

int main() {
  unsigned* arrived;
  int* posted;
  int* taken;
  cudaMalloc(&arrived, sizeof(unsigned));
  cudaMalloc(&posted, kBlocks * sizeof(int));
  cudaMalloc(&taken, kBlocks * sizeof(int));
  cudaMemset(arrived, 0, sizeof(unsigned));

  cudaFuncSetAttribute(exchange, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes);
  exchange<<<kBlocks, kThreads, kSharedBytes>>>(arrived, posted, taken);

  std::vector<int> result(kBlocks);
  bool right = cudaMemcpy(result.data(), taken, kBlocks * sizeof(int), cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int block = 0; block < kBlocks; ++block) right &= result[block] == (block + 1) % kBlocks;
  std::puts(right ? "all 132 blocks exchanged their values" : "wrong result");
  return right ? 0 : 1;
}
