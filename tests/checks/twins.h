// Each case here is a flawed program and its corrected twin: `PROGRAM NAME` runs the first, `PROGRAM NAME fixed` the
// second. CMakeLists.txt makes a test of each, from the macros at the margin.
#pragma once

#include <cstdio>
#include <functional>
#include <map>
#include <string>

inline std::map<std::string, std::function<void(bool)>> cases;

constexpr int kWords = 1 << 16;

inline int* zeros(size_t words = kWords) {
  int* memory = nullptr;
  cudaMalloc(&memory, words * sizeof(int));
  cudaMemset(memory, 0, words * sizeof(int));
  cudaDeviceSynchronize();
  return memory;
}

// The body is host code. `cause` is that of the flawed program's finding, with _ for -.
#define CASE(cause, name)                                 \
  void name(bool fixed);                                  \
  const bool name##_listed = (cases[#name] = name, true); \
  void name(bool fixed)

// The body is a kernel, with zeros in `data`, `out` and `flag`, and `t` for threadIdx.x.
#define KERNEL(cause, name, blocks, threads, ...)                                             \
  __device__ __forceinline__ void name##_body(bool, int*, int*, int*, int);                   \
  __global__ void __VA_ARGS__ name##_kernel(bool fixed, int* data, int* out, int* flag) {     \
    name##_body(fixed, data, out, flag, threadIdx.x);                                         \
  }                                                                                           \
  CASE(cause, name) { name##_kernel<<<blocks, threads>>>(fixed, zeros(), zeros(), zeros()); } \
  __device__ __forceinline__ void name##_body(bool fixed, int* data, int* out, int* flag, int t)

__device__ inline void post(int* flag, int value = 1) { *static_cast<volatile int*>(flag) = value; }

// It gives up in the end, so that no case can hang a real GPU.
__device__ inline void await(int* flag, int value = 1) {
  for (int tries = 0; *static_cast<volatile int*>(flag) < value && tries < 1 << 22; ++tries) {
  }
}

int main(int argc, char** argv) {
  cases.at(argv[1])(argc > 2);
  const cudaError_t error = cudaDeviceSynchronize();
  if (error != cudaSuccess) std::puts(cudaGetErrorString(error));
  return error == cudaSuccess ? 0 : 1;
}
