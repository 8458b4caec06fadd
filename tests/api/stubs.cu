// Kernels that are whole in the machine code for sm_90, and only stubs in the PTX, which is for sm_120.
#include <cstdio>

#include "../programs/expect.h"

namespace at::native {
// Named as PyTorch's.
template <int kWidth>
__global__ void vectorized_elementwise_kernel(int* value) {
#if __CUDA_ARCH__ != 900
  if constexpr (kWidth == 8) return;
#endif
  *value = 42;
}
template __global__ void vectorized_elementwise_kernel<4>(int*);
}  // namespace at::native

__global__ void only_for_hopper(float* values) {
#if __CUDA_ARCH__ == 900
  values[threadIdx.x] = tgammaf(values[threadIdx.x]);
#else
  printf("built for the wrong architecture\n");
#endif
}

__global__ void greets_everywhere(int) { printf("hello\n"); }

int main(int count, char**) {
  int* value;
  OK(cudaMalloc(&value, sizeof *value));
  if (count > 1) only_for_hopper<<<1, 1>>>(reinterpret_cast<float*>(value));
  greets_everywhere<<<1, 1>>>(0);
  at::native::vectorized_elementwise_kernel<8><<<1, 1>>>(value);
  EXPECT(fetch(value) == 42);
}
