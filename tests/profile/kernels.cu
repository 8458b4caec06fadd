// Kernels whose counts are known. The first argument names one, and the others are numbers for it.
#include <unistd.h>

#include <cstdlib>
#include <string>

__global__ void strided(const float* in, float* out, int stride) {
  __shared__ float tile[32 * 64];
  const int lane = threadIdx.x % 32;
  tile[threadIdx.x / 32 + lane * stride] = in[lane * stride];  // strides
  __syncthreads();
  if (lane < 8) out[threadIdx.x] = tile[lane];  // eight lanes
}

__global__ void counts(unsigned* total, int turns) {
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    if (threadIdx.x % 4 == 0) atomicAdd(&total[threadIdx.x], 1);
    __syncthreads();
  }
}

__global__ void gathers(const float* in, float* out) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (unsigned turn = 0; turn < 64; ++turn) sum += in[index * (turn % 5) % 65536];
  out[index % 65536] = sum;
}

__global__ void streams(float4* values) { values[blockIdx.x * blockDim.x + threadIdx.x].x += 1; }

__global__ void multiplies(float* out, int turns) {
  float x = threadIdx.x, y = 1, z = 2, w = 3;
  for (int turn = 0; turn < turns; ++turn) x = x * x + 1, y = y * y + x, z = z * z + 1, w = w * w + z;
  out[threadIdx.x] = y + w;
}

__global__ void chases(const int* next, int* out, int turns) {
  extern __shared__ int unused[];
  int at = blockIdx.x;
  for (int turn = 0; turn < turns; ++turn) at = __ldcg(&next[at]);
  *out = at;
}

__global__ void meets(volatile unsigned* arrived) {
  if (threadIdx.x == 0) atomicAdd(const_cast<unsigned*>(arrived), 1);
  while (*arrived < gridDim.x) continue;
}

__global__ void pauses(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

// One warp works while the other waits at a named barrier, and then they change places.
__global__ void takes_turns(float* out, int turns) {
  float x = threadIdx.x;
  if (threadIdx.x >= 32) asm volatile("bar.sync 1, 64;" : "+f"(x));
  for (int turn = 0; turn < turns; ++turn) x = x * x + 1;
  if (threadIdx.x < 32) asm volatile("bar.arrive 1, 64;" : "+f"(x));
  out[threadIdx.x] = x;
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void recurses(int* out) { out[threadIdx.x] = fibonacci(threadIdx.x % 8); }

__global__ void straggles(float* out, unsigned heavy_block) {
  float x = threadIdx.x;
  for (int turn = blockIdx.x == heavy_block ? 100'000 : 1; turn > 0; --turn) x = x * x + 1;
  out[blockIdx.x] = x;
}

__global__ void squares_doubles(double* out) {
  double x = threadIdx.x;
  for (int turn = 0; turn < 500; ++turn) x = x * x + 1;
  out[threadIdx.x] = x;
}

__global__ void counts_in_halves(int* out) {
  __shared__ int halves[2];
  atomicAdd(&halves[threadIdx.x / 16], 1);
  __syncthreads();
  *out = halves[0];
}

__global__ void syncs_cluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
#endif
}

__global__ void exits_early(int* out, int count) {
  if (threadIdx.x >= count) return;
  __syncthreads();
  out[threadIdx.x] = 1;
}

void launch_in_graph(float* values, int times) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  multiplies<<<1, 32, 0, stream>>>(values, 100);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int time = 0; time < times; ++time) cudaGraphLaunch(executable, stream);
}

int main(int argc, char** argv) {
  const std::string name = argv[1];
  const int a = argc > 2 ? std::atoi(argv[2]) : 0, b = argc > 3 ? std::atoi(argv[3]) : 0;
  char* memory = nullptr;
  const size_t bytes = name == "streams" ? size_t(a) << 20 : 1 << 20;
  cudaMalloc(&memory, bytes);
  cudaMemset(memory, 0, bytes);
  auto* floats = reinterpret_cast<float*>(memory);
  auto* ints = reinterpret_cast<int*>(memory);
  if (name == "strided") strided<<<3, 64>>>(floats, floats + 65536, a);
  if (name == "counts") counts<<<5, 96>>>(reinterpret_cast<unsigned*>(memory), a);
  if (name == "gathers") gathers<<<a, 256>>>(floats, floats + 65536);
  for (int time = 0; name == "streams" && time < 2; ++time)
    streams<<<bytes / 8192, 512>>>(reinterpret_cast<float4*>(memory));
  if (name == "multiplies" || name == "dies") multiplies<<<a, 256>>>(floats, b);
  if (name == "chases") {
    cudaFuncSetAttribute(chases, cudaFuncAttributeMaxDynamicSharedMemorySize, a << 10);
    chases<<<528, 32, a << 10>>>(ints, ints + 65536, 50);
  }
  if (name == "meets") meets<<<a, 1024>>>(reinterpret_cast<unsigned*>(memory));
  if (name == "pauses") pauses<<<1, 1>>>(a);
  if (name == "takes_turns") takes_turns<<<1, 64>>>(floats, a);
  if (name == "recurses") recurses<<<1, 32>>>(ints);
  if (name == "straggles") straggles<<<a, 32>>>(floats, b);
  if (name == "squares_doubles") squares_doubles<<<78, 512>>>(reinterpret_cast<double*>(memory));
  if (name == "counts_in_halves") counts_in_halves<<<1, 32>>>(ints);
  if (name == "syncs_cluster") syncs_cluster<<<1, 64>>>();
  if (name == "exits_early" || name == "meets_second") exits_early<<<1, 64>>>(ints, 40);
  if (name == "meets_second") meets<<<a, 1024>>>(reinterpret_cast<unsigned*>(ints + 1024));
  if (name == "graph") launch_in_graph(floats, a);
  const cudaError_t status = cudaDeviceSynchronize();
  if (name == "dies") _exit(3);
  return status;
}
