// A transpose through a tile whose columns all lie in one bank. `gridlock profile` finds the line; 33 columns cure it.
#include <cstdio>

constexpr int kSize = 2048;

__global__ void transpose(const float* in, float* out) {
  __shared__ float tile[32][32];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int step = 0; step < 4; ++step) {
    const int y = threadIdx.y + 8 * step;
    tile[y][x] = in[(top + y) * kSize + left + x];
  }
  __syncthreads();
  for (int step = 0; step < 4; ++step) {
    const int y = threadIdx.y + 8 * step;
    out[(left + y) * kSize + top + x] = tile[x][y];
  }
}

int main() {
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, kSize * kSize * sizeof(float));
  cudaMalloc(&out, kSize * kSize * sizeof(float));
  cudaMemset(in, 0, kSize * kSize * sizeof(float));
  transpose<<<dim3(kSize / 32, kSize / 32), dim3(32, 8)>>>(in, out);
  const cudaError_t status = cudaDeviceSynchronize();
  std::puts(cudaGetErrorString(status));
  return status;
}
