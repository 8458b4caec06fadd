// Runs whose timelines the tests know. The first argument names one.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

// Block 0 does `first` rounds, and the others `rest`.
__global__ void work(float* out, int first, int rest) {
  float value = threadIdx.x;
  for (int round = blockIdx.x == 0 ? first : rest; round > 0; --round) value = value * 0.99f + 1;
  if (value < 0) *out = value;
}

__global__ void await(volatile int* flag) {
  while (*flag == 0) continue;
}

__global__ void post(int* flag) { *flag = 1; }

__global__ void take_turns(volatile int* turn) {
  while (*turn != threadIdx.x) continue;
  *turn = threadIdx.x + 1;
}

__global__ void count_for_long(volatile unsigned long long* count) {
  for (unsigned long long round = 0; round < 1ULL << 60; ++round) *count = round;
}

__global__ void __cluster_dims__(2, 2) clustered() {}

float* out;
int* flag;
cudaStream_t one;
cudaStream_t other;

void hang() {
  await<<<2, 32>>>(flag);
  post<<<1, 1>>>(flag);
}

void overlap(const std::string& how) {
  cudaFuncAttributes loaded;
  if (how != "lazy") cudaFuncGetAttributes(&loaded, post);
  work<<<4, 32, 0, one>>>(out, 5000, 5000);
  usleep(50'000);  // the CPU has long finished it, but no GPU would be seen to
  if (how == "event") {
    cudaEvent_t done;
    cudaEventCreate(&done);
    cudaEventRecord(done, one);
    cudaStreamWaitEvent(other, done);
  }
  if (how == "sync") cudaStreamSynchronize(one);
  post<<<4, 32, 0, how == "legacy" ? nullptr : other>>>(flag);
}

int main(int, char** arguments) {
  const std::string scene = arguments[1];
  cudaMalloc(&out, 8);
  cudaMalloc(&flag, 4);
  cudaMemset(flag, 0, 4);
  cudaStreamCreate(&one);
  cudaStreamCreate(&other);
  if (scene == "waves" || scene == "crash") work<<<std::atoi(arguments[2]), 1024>>>(out, 0, 0);
  if (scene == "blocks") post<<<std::atoi(arguments[2]), 32>>>(flag);
  for (int left = scene == "launches" ? std::atoi(arguments[2]) : 0; left > 0; --left) post<<<1, 1>>>(flag);
  if (scene == "uneven") work<<<20, 1024>>>(out, 20'000, 100);
  for (int turn = 0; scene == "grows" && turn < 2; ++turn) work<<<1, 32>>>(out, turn * 50'000, 0);
  if (scene == "overlap") overlap(arguments[2]);
  if (scene == "hang") hang();
  if (scene == "lanes") take_turns<<<1, 32>>>(flag);
  if (scene == "fault") post<<<2, 32>>>(nullptr);
  if (scene == "endless") count_for_long<<<3, 32>>>(reinterpret_cast<unsigned long long*>(out));
  if (scene == "clusters") clustered<<<dim3(6, 4), 32>>>();
  for (int device = 0; scene == "devices" && device < 2; ++device) {
    cudaSetDevice(device);
    work<<<3 + device, 32>>>(nullptr, 1000, 1000);
  }
  for (int device = 1; scene == "devices" && device >= 0; --device) {
    cudaSetDevice(device);
    cudaDeviceSynchronize();
  }
  cudaDeviceSynchronize();
  if (scene == "crash") std::raise(SIGKILL);
}
