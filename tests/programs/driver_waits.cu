// Waits between contexts, in a green context, and by a stream itself.
// nvcc: -lcuda -lineinfo -g
// run: --gpu h100 -- contexts => pass
// run: --gpu h100 --seed 3 -- contexts => pass
// run: --gpu gtx480 -- contexts => hang stream-order
// says: it is in another context, and a GPU without compute preemption changes context only between kernels
// says: blocked in cuCtxSynchronize at
// run: --gpu h100 -- rally => pass
// run: --gpu h100 -- unanswered => hang
// run: --gpu h100 -- module => hang stream-order
// says: blocked in cuModuleLoadData at
// says: loading or unloading a module waits for every kernel in the context
// run: --gpu h100 -- library => hang stream-order
// says: blocked in cuKernelGetFunction at
// run: --gpu h100 -- aside => pass
// run: --gpu h100 -- green 32 => pass
// run: --gpu h100 -- green 33 => hang residency
// says: 32 = 16 SMs x 2 blocks
// run: --gpu h100 -- value => pass
// run: --gpu h100 -- value late => hang stream-order
// says: it waits for cuStreamWriteValue32, which is queued behind it
#include <string>

#include "driver.h"

__global__ void await(volatile int* flag, int value) {
  while (*flag < value) {
  }
}
__global__ void set(volatile int* flag, int value) { *flag = value; }
__global__ void rally(volatile int* ball, int side) {
  for (int stroke = side; stroke < 20; stroke += 2) {
    while (*ball < stroke) {
    }
    if (blockIdx.x == 0 && threadIdx.x == 0) *ball = stroke + 1;
  }
}
__global__ void meet(int* arrived) {
  if (threadIdx.x == 0) atomicAdd(arrived, 1);
  while (*(volatile int*)arrived < gridDim.x) {
  }
}

// The first kernel fills the GPU, so the second runs only if the first is preempted.
template <class Kernel>
void in_two_contexts(Kernel* first, int first_value, Kernel* second, int second_value) {
  const CUcontext one = new_context();
  int* flag;
  int sms;
  OK(cuMemHostAlloc((void**)&flag, 4, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
  OK(cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  *flag = 0;
  OK(launch(function_of(first), 2 * sms, 1024, nullptr, flag, first_value));
  new_context();
  OK(launch(function_of(second), 1, 1024, nullptr, flag, second_value));
  OK(cuCtxSynchronize());
  OK(cuCtxSetCurrent(one));
  OK(cuCtxSynchronize());
}

// What an H100 waited for, and what it did not.
void loads_beside_a_kernel(const std::string& mode) {
  const CUcontext context = new_context();
  volatile int* flag;
  OK(cuMemAllocHost((void**)&flag, 4));
  *flag = 0;
  OK(launch(function_of(await), 1, 1, nullptr, flag, 1));
  CUlibrary library;
  CUkernel kernel;
  CUmodule module;
  CUfunction function;
  int registers;
  OK(cuLibraryLoadData(&library, kAddPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "add"));
  OK(cuKernelGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, 0));
  if (mode == "library") OK(cuKernelGetFunction(&function, kernel));
  OK(cuLibraryUnload(library));
  if (mode == "aside") new_context();
  OK(cuModuleLoadData(&module, kAddPtx));
  OK(cuMemFree(zeroed(4)));
  *flag = 1;
  OK(cuCtxSynchronize_v2(context));
}

void meets_in_green_context(int blocks) {
  CUcontext context;
  OK(cuCtxFromGreenCtx(&context, green_context(16)));
  OK(cuCtxSetCurrent(context));
  meet<<<blocks, 1024>>>((int*)zeroed(4));
  OK(cuCtxSynchronize());
}

void waits_for_value(bool late) {
  new_context();
  const CUdeviceptr flag = zeroed(4);
  CUstream waiting, other;
  for (CUstream* stream : {&waiting, &other}) OK(cuStreamCreate(stream, CU_STREAM_NON_BLOCKING));
  OK(cuStreamWaitValue32(waiting, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
  OK(cuStreamWriteValue32(late ? waiting : other, flag, 1, 0));
  OK(cuStreamSynchronize(waiting));
}

int main(int count, char** arguments) {
  const std::string mode = arguments[1];
  OK(cuInit(0));
  if (mode == "contexts") in_two_contexts(await, 1, set, 1);
  if (mode == "rally") in_two_contexts(rally, 0, rally, 1);
  if (mode == "unanswered") in_two_contexts(await, 2, set, 1);
  if (mode == "module" || mode == "library" || mode == "aside") loads_beside_a_kernel(mode);
  if (mode == "green") meets_in_green_context(std::stoi(arguments[2]));
  if (mode == "value") waits_for_value(count > 2);
}
