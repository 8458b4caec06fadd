// Subtracts the mean in one launch, with a barrier over the grid that takes for granted that every block is resident.
#include <cuda_runtime.h>

constexpr int kBlocks = 264;
constexpr int kThreads = 1024;

__global__ void centre(float* values, int count, float* sum, int* arrived) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x;
  for (int index = first; index < count; index += kBlocks * kThreads) atomicAdd(sum, values[index]);
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) __nanosleep(100);
    __threadfence();
  }
  __syncthreads();
  for (int index = first; index < count; index += kBlocks * kThreads) values[index] -= __ldcg(sum) / count;
}

void launch_centre(float* values, int count, float* sum, int* arrived, cudaStream_t stream) {
  centre<<<kBlocks, kThreads, 0, stream>>>(values, count, sum, arrived);
}
