// Two kernels in two streams compete for the SMs. See how they share them with: gridlock run --timeline page.html
#include <cstdio>

constexpr int kThreads = 256;
constexpr int kTile = 8 * 1024;  // 32 KiB of floats

// Few blocks, each with a large tile. Later blocks have more to do.
__global__ void smooth(float* out, int rounds) {
  __shared__ float tile[kTile];
  for (int i = threadIdx.x; i < kTile; i += kThreads) tile[i] = i % 7;
  __syncthreads();
  float sum = 0;
  for (int round = 0; round < rounds + 2 * blockIdx.x; ++round) sum += tile[(threadIdx.x + 33 * round) % kTile];
  out[blockIdx.x * kThreads + threadIdx.x] = sum;
}

// Many small blocks, which fill the room that is left.
__global__ void decay(float* out, int rounds) {
  float value = threadIdx.x;
  for (int round = 0; round < rounds + blockIdx.x % 7 * 20; ++round) value = value * 0.99f + 1;
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

int main() {
  int sms = 0;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  float* smoothed;
  float* decayed;
  cudaMalloc(&smoothed, 3 * sms * kThreads * sizeof(float));
  cudaMalloc(&decayed, 24 * sms * 2 * kThreads * sizeof(float));
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);

  // This loads both kernels, which at a launch would wait for the other, and lets them share an SM's shared memory.
  cudaFuncSetAttribute(smooth, cudaFuncAttributePreferredSharedMemoryCarveout, 100);
  cudaFuncSetAttribute(decay, cudaFuncAttributePreferredSharedMemoryCarveout, 100);

  smooth<<<3 * sms, kThreads, 0, streams[0]>>>(smoothed, 600);
  decay<<<24 * sms, 2 * kThreads, 0, streams[1]>>>(decayed, 200);
  std::puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
