// For programs that use the driver API.
#pragma once
#include <cuda.h>

#include "expect.h"

inline void expect_status(int line, const char* text, CUresult status, int expected) {
  const char* name = "";
  cuGetErrorName(status, &name);
  if (status != expected) fail(line, text, name);
}

template <class T>
T fetch(CUdeviceptr address) {
  T value;
  OK(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}

inline CUdeviceptr zeroed(size_t bytes) {
  CUdeviceptr address;
  OK(cuMemAlloc(&address, bytes));
  OK(cuMemsetD8(address, 0, bytes));
  return address;
}

inline CUcontext new_context() {
  CUcontext context;
  OK(cuCtxCreate(&context, nullptr, 0, 0));
  return context;
}

// One of this program's own kernels, in the current context.
template <class Kernel>
CUfunction function_of(Kernel* kernel) {
  CUfunction function;
  OK(cudaGetFuncBySymbol(&function, (const void*)kernel));
  OK(cuFuncLoad(function));
  return function;
}

template <class... Arguments>
CUresult launch(CUfunction function, unsigned blocks, unsigned threads, CUstream stream, Arguments... arguments) {
  void* pointers[] = {&arguments..., nullptr};
  return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, pointers, nullptr);
}

inline CUgreenCtx green_context(unsigned sms) {
  CUdevResource whole, part;
  CUdevResourceDesc description;
  CUgreenCtx green;
  unsigned count = 1;
  OK(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
  OK(cuDevSmResourceSplitByCount(&part, &count, &whole, nullptr, 0, sms));
  OK(cuDevResourceGenerateDesc(&description, &part, 1));
  OK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  return green;
}

// Adds `step` to a word, and counts its launches in a variable.
constexpr char kAddPtx[] = R"(.version 7.0
.target sm_75
.address_size 64
.visible .global .u32 launches = 40;
.visible .entry add(.param .u8 step, .param .u64 word) {
  .reg .u32 %step;
  .reg .u64 %word;
  ld.param.u8 %step, [step];
  ld.param.u64 %word, [word];
  red.global.add.u32 [%word], %step;
  red.global.add.u32 [launches], 1;
  ret;
})";
