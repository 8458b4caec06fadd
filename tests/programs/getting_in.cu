// The same program, linked and packed in each way that gridlock must get into.
// nvcc:
// nvcc: -cudart shared -arch=sm_90
// nvcc: -rdc=true -lineinfo
// nvcc: -G --compress-mode=speed
// nvcc: -gencode arch=compute_80,code=sm_80 -lineinfo -Xcompiler -no-pie
// run: --gpu h100 => pass
// says: 132 SMs, sum 2016
// never: note:
// run: --gpu a100 --sms 7 -- 3 => pass
// says: 7 SMs, sum 2016
// exit: 3
#include <cstdio>
#include <cstdlib>

__device__ int sum;

__global__ void add_indices() { atomicAdd(&sum, blockIdx.x * blockDim.x + threadIdx.x); }

int main(int argc, char** argv) {
  int sms = 0;
  int result = 0;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  add_indices<<<2, 32>>>();
  cudaMemcpyFromSymbol(&result, sum, sizeof result);
  std::printf("%d SMs, sum %d\n", sms, result);
  return argc > 1 ? std::atoi(argv[1]) : 0;
}
