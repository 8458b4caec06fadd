// For Blackwell, and through nvJitLink, the compiler reads three words with a load of four. The fourth is no access.
// nvcc: -arch=sm_100
// run: --gpu b200 --check uninit => pass
#include "expect.h"

__global__ void combine(int* result, const int* three) {
  const int* words = (const int*)__builtin_assume_aligned(three, 16);
  *result = words[0] + words[1] * words[2];
}

int main() {
  const int values[] = {2, 3, 5};
  int *three, *result;
  OK(cudaMalloc(&three, sizeof values));
  OK(cudaMalloc(&result, sizeof(int)));
  OK(cudaMemcpy(three, values, sizeof values, cudaMemcpyDefault));
  combine<<<1, 1>>>(result, three);
  EXPECT(fetch(result) == 17);
}
