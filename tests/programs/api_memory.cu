// Every kind of memory, and every shape of copy.
// nvcc: -arch=sm_80
// nvcc: -rdc=true -cudart shared
// run: --devices 2 => pass
#include <numeric>
#include <string>
#include <vector>

#include "expect.h"

__device__ int table[4] = {1, 2, 3, 4};
__device__ int* third = &table[2];
__constant__ int factor = 2;
__managed__ int tally = 40;

__global__ void add(int* word, int amount) { *word += amount; }
__global__ void use_variables() { tally += *third * factor; }

cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

void kinds() {
  int *device, *managed, *pinned;
  static int registered;
  OK(cudaMalloc(&device, 4));
  OK(cudaMallocManaged(&managed, 4));
  OK(cudaMallocHost(&pinned, 4));
  EXPECT(type_of(&registered) == cudaMemoryTypeUnregistered);
  OK(cudaHostRegister(&registered, 4, cudaHostRegisterMapped));
  EXPECT_STATUS(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(&registered, 4, 0));
  for (int* word : {device, managed, pinned, &registered}) {
    OK(cudaMemset(word, 1, 4));
    add<<<1, 1>>>(word, 1);
    EXPECT(fetch(word) == 0x01010102);
  }
  EXPECT(type_of(device) == cudaMemoryTypeDevice && type_of(managed) == cudaMemoryTypeManaged);
  EXPECT(type_of(pinned) == cudaMemoryTypeHost && type_of(&registered) == cudaMemoryTypeHost);
  OK(cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice, 0}, 0));

  int host[2];
  EXPECT_STATUS(cudaErrorInvalidValue, cudaMemcpy(host, device, 8, cudaMemcpyDeviceToHost));
  EXPECT_STATUS(cudaErrorInvalidValue, cudaMemcpy(host, host + 1, 4, cudaMemcpyHostToDevice));
  EXPECT_STATUS(cudaErrorInvalidValue, cudaMemset(host, 0, 4));
  EXPECT_STATUS(cudaErrorInvalidValue, cudaFree(pinned));
  OK(cudaFree(device));
  EXPECT_STATUS(cudaErrorInvalidValue, cudaFree(device));
  EXPECT_STATUS(cudaErrorInvalidValue, cudaMemcpy(host, device, 4, cudaMemcpyDefault));
  OK(cudaFree(managed));
  OK(cudaFreeHost(pinned));
  OK(cudaHostUnregister(&registered));
  EXPECT_STATUS(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(&registered));
}

void capacity() {
  const size_t kLarge = size_t{60} << 30;
  size_t before, after, total;
  char *first, *second;
  OK(cudaMemGetInfo(&before, &total));
  OK(cudaMalloc(&first, kLarge));
  OK(cudaMemGetInfo(&after, &total));
  EXPECT(before - after == kLarge);
  EXPECT_STATUS(cudaErrorMemoryAllocation, cudaMalloc(&second, kLarge));
  OK(cudaMemset(first + kLarge - 1, 7, 1));
  EXPECT(fetch(first + kLarge - 1) == 7);
  OK(cudaFree(first));
}

void boxes() {
  std::vector<char> host(5 * 4 * 3), back(2 * 2 * 2);
  std::iota(host.begin(), host.end(), 0);
  cudaPitchedPtr box;
  OK(cudaMalloc3D(&box, {5, 4, 3}));
  cudaMemcpy3DParms in{}, out{};
  in.srcPtr = {host.data(), 5, 5, 4};
  in.dstPtr = out.srcPtr = box;
  in.extent = {5, 4, 3};
  in.kind = out.kind = cudaMemcpyDefault;
  out.srcPos = {3, 2, 1};
  out.dstPtr = {back.data(), 2, 2, 2};
  out.extent = {2, 2, 2};
  OK(cudaMemcpy3D(&in));
  OK(cudaMemcpy3D(&out));
  EXPECT((back == std::vector<char>{33, 34, 38, 39, 53, 54, 58, 59}));

  OK(cudaMemset2D(box.ptr, box.pitch, 9, 1, 2));
  OK(cudaMemcpy2D(back.data(), 2, box.ptr, box.pitch, 2, 4, cudaMemcpyDeviceToHost));
  EXPECT((back == std::vector<char>{9, 1, 9, 6, 10, 11, 15, 16}));
  EXPECT_STATUS(cudaErrorInvalidPitchValue, cudaMemcpy2D(back.data(), 1, box.ptr, box.pitch, 2, 4, cudaMemcpyDefault));
}

void symbols() {
  int value = 10;
  EXPECT(tally == 40);
  use_variables<<<1, 1>>>();
  OK(cudaMemcpyToSymbol(table, &value, 4, 8));
  OK(cudaMemcpyToSymbol(factor, &value, 4));
  use_variables<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&value, tally, 4));
  EXPECT(value == 146 && tally == 146);
  size_t bytes;
  OK(cudaGetSymbolSize(&bytes, table));
  EXPECT(bytes == 16);
  EXPECT_STATUS(cudaErrorInvalidValue, cudaMemcpyToSymbol(table, &value, 4, 13));
  EXPECT_STATUS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(value, &value, 4));

  OK(cudaDeviceReset());
  OK(cudaMemcpyFromSymbol(&value, factor, 4));
  EXPECT(value == 2);
}

void library() {
  std::string ptx = R"(.version 8.0
    .target sm_75
    .address_size 64
    .visible .global .u32 answer;
    .visible .entry answers() { st.global.u32 [answer], 42; ret; })";
  cudaLibrary_t loaded;
  cudaKernel_t kernel;
  void* answer;
  OK(cudaLibraryLoadData(&loaded, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  ptx.assign(ptx.size(), ' ');
  OK(cudaLibraryGetKernel(&kernel, loaded, "answers"));
  OK(cudaLibraryGetGlobal(&answer, nullptr, loaded, "answer"));
  OK(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, nullptr, 0, nullptr));
  EXPECT(fetch(static_cast<int*>(answer)) == 42);
}

void pools() {
  cudaStream_t stream;
  cudaMemPool_t pool;
  OK(cudaStreamCreate(&stream));
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  // Together these exceed the GPU's memory, but each reuses the last.
  for (int i = 0; i < 10; ++i) {
    int* block;
    OK(cudaMallocAsync(&block, size_t{40} << 30, stream));
    add<<<1, 1, 0, stream>>>(block, 1);
    OK(cudaFreeAsync(block, stream));
  }
  OK(cudaStreamSynchronize(stream));
  unsigned long long used, most;
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
  EXPECT(used == 0 && most == size_t{40} << 30);
}

void peers() {
  int *near, *far, can;
  OK(cudaSetDevice(1));
  OK(cudaMalloc(&far, 4));
  OK(cudaMemset(far, 0, 4));
  add<<<1, 1>>>(far, 5);
  cudaStream_t far_stream;
  OK(cudaStreamCreate(&far_stream));
  OK(cudaSetDevice(0));
  add<<<1, 1, 0, far_stream>>>(far, 100);
  EXPECT_STATUS(cudaErrorInvalidResourceHandle, cudaGetLastError());
  OK(cudaMalloc(&near, 4));
  OK(cudaMemcpyPeer(near, 0, far, 1, 4));
  EXPECT(fetch(near) == 5);
  OK(cudaDeviceCanAccessPeer(&can, 0, 1));
  EXPECT(can == 1);
  OK(cudaDeviceEnablePeerAccess(1, 0));
  EXPECT_STATUS(cudaErrorPeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(1, 0));
  add<<<1, 1>>>(far, 1);
  EXPECT(fetch(far) == 6);
  EXPECT_STATUS(cudaErrorInvalidDevice, cudaSetDevice(2));
}

int main() {
  kinds();
  capacity();
  boxes();
  symbols();
  library();
  pools();
  peers();
}
