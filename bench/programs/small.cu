// The smallest useful CUDA program. The runner times it from start to exit.
#include "../harness/cuda_calls.h"

__global__ void add_one(int* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) ++values[i];
}

int main() {
  using namespace gridlock::bench;
  const int n = 1000;
  const DeviceArray<int> values(n);
  add_one<<<blocks(n, 256), 256>>>(values.data(), n);
  synchronize();
  return values.download() == std::vector<int>(n, 1) ? 0 : 1;
}
