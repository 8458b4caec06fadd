// A kernel's stray access is a finding at its line, and reaches neither the host's memory nor another allocation.
// nvcc: -lineinfo -g
// run: -- edges => pass
// run: -- past => finding out-of-bounds
// says: byte 400 of a 400-byte allocation
// says: to[index] = 7;
// says: cudaSuccess, untouched
// run: -- far => finding out-of-bounds
// says: cudaErrorIllegalAddress, untouched
// run: -- host => finding out-of-bounds
// says: if that is a host pointer
// says: cudaErrorIllegalAddress, untouched
// run: -- wrapped => finding out-of-bounds
// run: -- gathered => finding out-of-bounds
// run: -- freed => finding use-after-free
// run: -- crooked => finding misaligned
// says: cudaErrorMisalignedAddress
// run: --devices 2 -- foreign => finding out-of-bounds
// says: no peer access
// says: cudaErrorIllegalAddress, untouched
// run: -- shared => finding out-of-bounds
// says: byte 256 of the shared variable tile
#include <cstdio>
#include <string>

constexpr int kCount = 100;

__global__ void store(int* to, long long offset) {
  const long long index = threadIdx.x + offset;
  to[index] = 7;
}

// Lane 0's index wraps to 2^32 - 1, which is harmless only while that lane is switched off.
__global__ void shift(const int* from, int* to, unsigned first) {
  const unsigned before = threadIdx.x - 1;
  if (threadIdx.x >= first && threadIdx.x < kCount) to[threadIdx.x] = from[before];
}

__global__ void gather(const int* from, int* to, unsigned last) {
  to[threadIdx.x] = from[threadIdx.x == 5 ? last : threadIdx.x * threadIdx.x % kCount];
}

__global__ void stage(int* to, int offset) {
  __shared__ int tile[64];
  tile[threadIdx.x + offset] = 1;
  __syncthreads();
  to[threadIdx.x] = tile[63 - threadIdx.x];
}

// The difference of two shared pointers is a number, even if one of them comes from memory.
__global__ void copy_out(char* to) {
  __shared__ char text[32];
  __shared__ char* volatile ends[2];
  text[threadIdx.x] = 1;
  if (threadIdx.x == 0) ends[0] = text, ends[1] = to;
  __syncthreads();
  const char* own = text + threadIdx.x;
  ends[1][own - ends[0]] = *own;
}

int main(int, char** argv) {
  const std::string what = argv[1];
  int on_host[kCount] = {};
  int* data;
  int* other;
  cudaMalloc(&data, sizeof on_host);
  cudaMalloc(&other, sizeof on_host);
  cudaMemset(other, 0, sizeof on_host);

  // Each kernel first runs within bounds, so that its inline checks have an allocation to go by.
  store<<<1, kCount>>>(data, 0);
  shift<<<1, 128>>>(other, data, 1);
  gather<<<1, 32>>>(other, data, kCount - 1);
  stage<<<1, 64>>>(data, 0);
  copy_out<<<1, 32>>>(reinterpret_cast<char*>(data));
  if (what == "foreign") {
    cudaSetDevice(1);
    store<<<1, 1>>>(data, 0);
  }
  if (what == "past") store<<<1, kCount>>>(data, 1);
  if (what == "far") store<<<1, kCount>>>(data, 1LL << 33);
  if (what == "host") store<<<1, kCount>>>(on_host, 0);
  if (what == "wrapped") shift<<<1, 128>>>(other, data, 0);
  if (what == "gathered") gather<<<1, 32>>>(other, data, ~0U);
  if (what == "crooked") store<<<1, 1>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(data) + 2), 0);
  if (what == "shared") stage<<<1, 64>>>(data, 1);
  if (what == "freed") {
    cudaFree(data);
    store<<<1, 1>>>(data, 0);
  }

  const cudaError_t status = cudaDeviceSynchronize();
  if (status == cudaSuccess) cudaMemcpy(on_host, other, sizeof on_host, cudaMemcpyDeviceToHost);
  int changed = 0;
  for (const int value : on_host) changed |= value;
  std::printf("%s, %s\n", cudaGetErrorName(status), changed == 0 ? "untouched" : "changed");
  return changed;
}
