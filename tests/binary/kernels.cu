// The tests know this file's line numbers.
__device__ __noinline__ int square(int x) { return x * x; }

__global__ void wait(volatile int* flag, int* out) {
  __shared__ int tile[1000];
  tile[threadIdx.x] = atomicAdd(out, 1);
  asm volatile("bar.sync 2;");
  while (*flag == 0) continue;
  out[threadIdx.x] = square(tile[threadIdx.x ^ 1]);
}

extern "C" __global__ void hungry(float* data, int count) {
  float kept[48];
#pragma unroll
  for (int index = 0; index < 48; ++index) kept[index] = data[index];
  for (int round = 0; round < count; ++round) {
#pragma unroll
    for (int index = 0; index < 48; ++index) kept[index] *= kept[(index + 7) % 48];
  }
#pragma unroll
  for (int index = 0; index < 48; ++index) data[index] = kept[index];
}

int main() {}
