__managed__ int result;

__global__ void compute() { result = 42; }

extern "C" int answer() {
  compute<<<1, 1>>>();
  return cudaDeviceSynchronize() == cudaSuccess ? result : -1;
}
