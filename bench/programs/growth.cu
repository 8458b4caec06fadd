// growth WHAT SIZE: does SIZE units of one kind of work, and fails if the result is wrong.
#include <cstdio>
#include <cstdlib>
#include <string>

__managed__ unsigned long long done;

__global__ void print(int lines) {
  for (int line = threadIdx.x; line < lines; line += blockDim.x) printf("line %d\n", line);
  done = lines;
}

__global__ void allocate(int count) {
  for (int index = threadIdx.x; index < count; index += blockDim.x) atomicAdd(&done, malloc(16) != nullptr);
}

__device__ __noinline__ int descend(int depth) { return depth == 0 ? 0 : (descend(depth - 1) + 1) % 1000; }

__global__ void recurse(int depth) { atomicMax(&done, descend(depth)); }

__global__ void fill(int* words, size_t count) {
  const size_t index = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  words[index] = 1;
  if (index == count - 1) done = count >> 18;
}

__global__ void count_launch() { ++done; }

int main(int, char** argv) {
  const std::string what = argv[1];
  const int size = std::atoi(argv[2]);
  if (what == "printf") print<<<1, 256>>>(size);
  if (what == "heap") allocate<<<1, 256>>>(size);
  if (what == "recursion") recurse<<<1024, 256>>>(size);
  for (int launch = 0; what == "launches" && launch < size; ++launch) count_launch<<<1, 1>>>();
  if (what == "memory") {
    const size_t count = static_cast<size_t>(size) << 18;
    int* words = nullptr;
    cudaMalloc(&words, count * sizeof(int));
    fill<<<count / 256, 256>>>(words, count);
  }
  return cudaDeviceSynchronize() != cudaSuccess || done != size;
}
