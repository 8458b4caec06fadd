// The driver's answers to doubtful calls are those of an H100. With the argument `record` this prints them instead.
// nvcc: -arch=sm_90 -lcuda
// run: --gpu h100 --allow invalid-launch,out-of-bounds => pass
// says: all rows agree
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>

#include "driver.h"

constexpr size_t kGranule = 2 << 20;

std::map<std::string, std::string> recorded;
bool records = false;
int disagreements = 0;
std::string topic;

void note(const std::string& question, long long answer) {
  const std::string row = topic + ": " + question;
  if (records) {
    std::printf("%s\t%lld\n", row.c_str(), answer);
    std::fflush(stdout);
  } else if (recorded[row] != std::to_string(answer)) {
    std::printf("%s: %lld, and on the H100 %s\n", row.c_str(), answer, recorded[row].c_str());
    ++disagreements;
  }
}
#define ASK(...) note(#__VA_ARGS__, (long long)(__VA_ARGS__))

int number;
unsigned flags;
size_t bytes;
void* pointer;
CUdeviceptr address;
CUcontext context;
CUstream stream;
CUevent event;
CUmodule module;
CUfunction function;

int found(const char* name, int version) {
  CUdriverProcAddressQueryResult result{};
  const CUresult status = cuGetProcAddress(name, &pointer, version, 0, &result);
  return 10 * status + result;
}

bool is_active() {
  OK(cuDevicePrimaryCtxGetState(0, &flags, &number));
  return number != 0;
}

CUcontext current() {
  OK(cuCtxGetCurrent(&context));
  return context;
}

void before_init() {
  topic = "before cuInit";
  ASK(cuDeviceGetCount(&number));
  ASK(cuCtxGetCurrent(&context));
  ASK(cuMemAlloc(&address, 4));
  ASK(cuDriverGetVersion(&number));
  ASK(found("cuMemAlloc", 12000));
  ASK(found("cuMemAlloc_v2", 12000));
  ASK(found("cuNothing", 12000));
  ASK(found("cuLaunchKernelEx", 11000));
  ASK(found("cuMemAlloc", 99000));
  ASK(cuInit(1));
}

void without_context() {
  topic = "without a context";
  ASK(cuDeviceGet(&number, 7));
  ASK(cuDeviceGetAttribute(&number, CUdevice_attribute(9999), 0));
  ASK(cuCtxGetDevice(&number));
  ASK(cuCtxSynchronize());
  ASK(cuCtxPopCurrent(&context));
  ASK(cuCtxPushCurrent(nullptr));
  ASK(cuCtxSetCurrent(nullptr));
  ASK(cuCtxDestroy(nullptr));
  ASK(cuMemAlloc(&address, 4));
  ASK(cuMemFree(0));
  ASK(cuMemGetInfo(&bytes, &bytes));
  ASK(cuStreamCreate(&stream, 0));
  ASK(cuStreamSynchronize(nullptr));
  ASK(cuEventCreate(&event, 0));
  ASK(cuModuleLoadData(&module, kAddPtx));
  CUlibrary library;
  CUkernel kernel;
  ASK(cuLibraryLoadData(&library, kAddPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  ASK(cuLibraryGetKernel(&kernel, library, "nothing"));
  ASK(cuLibraryGetKernel(&kernel, library, "add"));
  ASK(cuKernelGetFunction(&function, kernel));
  ASK(cuKernelGetAttribute(&number, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, 0));
  ASK(cuLibraryGetGlobal(&address, &bytes, library, "launches"));
  CUmemoryPool pool;
  ASK(cuDeviceGetDefaultMemPool(&pool, 0));
  ASK(is_active());
}

void primary_context() {
  topic = "the primary context";
  CUcontext primary;
  ASK(cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  ASK(current() == nullptr);
  ASK(is_active());
  OK(cuCtxSetCurrent(primary));
  ASK((cuCtxGetFlags(&flags), flags));
  ASK((cuCtxGetApiVersion(primary, &flags), flags));
  ASK(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  ASK(cuCtxDestroy(primary));
  ASK(cuDevicePrimaryCtxReset(0));
  topic = "after a reset";
  ASK(is_active());
  ASK(flags);
  ASK(current() == primary);
  ASK(cuMemAlloc(&address, 4));
  ASK(cuCtxGetDevice(&number));
  ASK(cuDevicePrimaryCtxRelease(0));
  ASK((cuDevicePrimaryCtxRetain(&context, 0), context == primary));
  OK(cuDevicePrimaryCtxRelease(0));
  topic = "after the last release";
  ASK(is_active());
  ASK(cuMemAlloc(&address, 4));
  OK(cuCtxSetCurrent(nullptr));
  topic = "the runtime";
  ASK((cudaGetDevice(&number), is_active()));
  ASK((cudaSetDevice(0), is_active()));
  ASK(current() == primary);
  ASK((cuMemAlloc(&address, 0), cudaGetLastError()));
  const CUcontext created = new_context();
  ASK((cudaFree(nullptr), current() == created));
  ASK((cudaSetDevice(0), current() == primary));
  OK(cuCtxSetCurrent(created));
  std::thread([&] { OK(cuCtxDestroy(created)); }).join();
  topic = "destroyed by another thread";
  ASK(cuMemAlloc(&address, 4));
  ASK(cuCtxSynchronize());
  ASK(cuCtxPopCurrent(&context));
}

long long pointer_attribute(CUpointer_attribute attribute, CUdeviceptr at) {
  unsigned long long value = 0;
  const CUresult status = cuPointerGetAttribute(&value, attribute, at);
  return status != CUDA_SUCCESS ? -status : value == at ? 1000 : value;
}

// How many bytes the driver writes.
int size_of(CUpointer_attribute attribute, CUdeviceptr at) {
  unsigned char value[8];
  std::memset(value, 0xEE, sizeof value);
  cuPointerGetAttribute(value, attribute, at);
  return value[7] != 0xEE ? 8 : value[3] != 0xEE ? 4 : value[0] != 0xEE;
}

void memory() {
  topic = "memory";
  const CUdeviceptr device = zeroed(100);
  CUdeviceptr managed, pinned;
  OK(cuMemAllocManaged(&managed, 100, CU_MEM_ATTACH_GLOBAL));
  OK(cuMemAllocHost((void**)&pinned, 100));
  const auto pageable = (CUdeviceptr)&number;
  ASK(cuMemAlloc(&address, 0));
  ASK(cuMemAlloc(&address, 1ull << 40));
  ASK(cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL));
  ASK(cuMemAllocHost(&pointer, 0));
  ASK(cuMemAllocAsync(&address, 0, nullptr));
  ASK(cuMemAllocPitch(&address, &bytes, 10, 10, 3));
  ASK(cuMemFree(0));
  ASK(cuMemFree(device + 4));
  ASK(cuMemFreeHost((void*)device));
  ASK(cuMemcpyHtoD(device, &number, 0));
  ASK(cuMemcpyDtoD(device, device + 60, 50));
  ASK(cuMemcpyHtoD(pinned, &number, 4));
  ASK(cuMemcpyHtoD(pageable, &flags, 4));
  ASK(cuMemsetD32(device + 2, 0, 1));
  ASK(cuMemsetD8(device, 0, 101));
  ASK(cuMemGetAddressRange(&address, &bytes, pageable));
  ASK((cuMemGetAddressRange(&address, &bytes, device + 8), bytes));
  ASK(cuStreamWaitValue32(nullptr, pageable, 0, 0));
  ASK(cuStreamWriteValue32(nullptr, device + 2, 0, 0));
  for (const auto& [name, at] :
       {std::pair{"device", device}, {"managed", managed}, {"pinned", pinned}, {"pageable", pageable}}) {
    topic = std::string(name) + " pointer";
    for (const int which : {2, 3, 4, 6, 8, 9, 11, 12, 13, 16, 17}) {
      const auto attribute = CUpointer_attribute(which);
      note("attribute " + std::to_string(which), pointer_attribute(attribute, at));
      if (at == device) note("size of attribute " + std::to_string(which), size_of(attribute, at));
      if (at != pageable) continue;
      unsigned long long value = 0;
      void* values[] = {&value};
      OK(cuPointerGetAttributes(1, (CUpointer_attribute*)&attribute, values, at));
      note("listed attribute " + std::to_string(which), value == at ? 1000 : value);
    }
  }
}

void virtual_memory() {
  topic = "virtual memory";
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle block;
  CUdeviceptr start;
  ASK((cuMemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM), bytes));
  ASK(cuMemAddressReserve(&start, 4096, 0, 0, 0));
  ASK(cuMemCreate(&block, 4096, &properties, 0));
  OK(cuMemAddressReserve(&start, 4 * kGranule, 0, 0, 0));
  OK(cuMemCreate(&block, 2 * kGranule, &properties, 0));
  ASK(cuMemMap(start, kGranule, kGranule, block, 0));
  ASK(cuMemMap(start, 3 * kGranule, 0, block, 0));
  OK(cuMemMap(start, 2 * kGranule, 0, block, 0));
  ASK(cuMemMap(start + kGranule, 2 * kGranule, 0, block, 0));
  ASK(cuMemSetAccess(start, 3 * kGranule, &access, 1));
  ASK(cuMemSetAccess(start, kGranule, &access, 1));
  ASK(cuMemUnmap(start, kGranule));
  ASK(cuMemAddressFree(start, 4 * kGranule));
  ASK(cuMemUnmap(start + 2 * kGranule, kGranule));
  ASK(cuMemUnmap(start, 4 * kGranule));
}

CUresult launch_buffer(size_t size) {
  CUdeviceptr buffer[8] = {1, zeroed(4)};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra);
}

void kernels() {
  topic = "kernels";
  ASK(cuModuleLoad(&module, "/no/such/file"));
  ASK(cuModuleLoadData(&module, "this is no PTX"));
  ASK(cuModuleLoadData(&module, nullptr));
  OK(cuModuleLoadData(&module, kAddPtx));
  ASK(cuModuleGetFunction(&function, module, "nothing"));
  ASK(cuModuleGetFunction(&function, nullptr, "add"));
  ASK(cuModuleGetGlobal(&address, &bytes, module, "nothing"));
  OK(cuModuleGetFunction(&function, module, "add"));
  for (const int which : {0, 1, 2, 3, 5, 6, 8, 9}) {
    OK(cuFuncGetAttribute(&number, CUfunction_attribute(which), function));
    note("attribute " + std::to_string(which), number);
  }
  ASK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20));
  int blocks, threads;
  ASK((cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, nullptr, 0, 0), 10000 * blocks + threads));
  ASK((cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, nullptr, 40000, 300), 10000 * blocks + threads));
  ASK((cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, nullptr, 60000, 0), 10000 * blocks + threads));
  ASK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, 0, 0));
  const CUdeviceptr word = zeroed(4);
  ASK(launch(nullptr, 1, 1, nullptr, char(1), word));
  ASK(launch(function, 0, 1, nullptr, char(1), word));
  ASK(launch(function, 1, 2048, nullptr, char(1), word));
  ASK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  ASK(launch_buffer(16));
  ASK(launch_buffer(64));
  OK(cuStreamCreate(&stream, 0));
  OK(cuEventCreate(&event, 0));
  OK(cuCtxSynchronize());

  topic = "from another context";
  const CUcontext other = new_context();
  ASK(launch(function, 1, 1, nullptr, char(1), word));
  ASK(launch(function, 1, 1, stream, char(1), word));
  ASK(cuModuleGetGlobal(&address, &bytes, module, "launches"));
  ASK(cuEventRecord(event, nullptr));
  ASK(cuEventRecord(event, stream));
  ASK(cuStreamWaitEvent(nullptr, event, 0));
  ASK(cuStreamSynchronize(stream));
  ASK(cuMemcpyDtoH(&number, word, 4));
  OK(cuModuleLoadData(&module, kAddPtx));
  OK(cuModuleGetFunction(&function, module, "add"));
  OK(launch(function, 1, 1, nullptr, char(1), word));
  ASK(cuCtxSynchronize());
  topic = "after a fault";
  launch(function, 1, 1, nullptr, char(1), CUdeviceptr(64));
  ASK(cuCtxSynchronize());
  ASK(cuMemAlloc(&address, 4));
  ASK(cuCtxGetDevice(&number));
  ASK(cuCtxDestroy(other));
  topic = "beside a context that faulted";
  ASK(cuMemAlloc(&address, 4));
}

void green_contexts() {
  topic = "green contexts";
  CUdevResource whole, groups[132], rest;
  OK(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
  ASK(whole.sm.smCount);
  ASK(whole.sm.minSmPartitionSize);
  ASK(whole.sm.smCoscheduledAlignment);
  for (const unsigned how : {0, 1}) {
    for (const unsigned least : {0, 1, 8, 9, 16, 20, 32, 40, 64, 66, 100, 120, 128, 130, 132, 133}) {
      unsigned count = 132;
      const CUresult status = cuDevSmResourceSplitByCount(groups, &count, &whole, &rest, how, least);
      note("1000 x groups + SMs, for " + std::to_string(least) + " SMs and flags " + std::to_string(how),
           status != CUDA_SUCCESS ? -status : 1000 * count + groups[0].sm.smCount);
    }
  }
  const CUgreenCtx green = green_context(16);
  ASK(cuGreenCtxStreamCreate(&stream, green, 0, 0));
  OK(cuCtxFromGreenCtx(&context, green));
  OK(cuCtxPushCurrent(context));
  ASK((cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0), number));
  OK(cuModuleLoadData(&module, kAddPtx));
  OK(cuModuleGetFunction(&function, module, "add"));
  int blocks, threads;
  ASK((cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, nullptr, 0, 0), blocks));
  CUdeviceptr word = zeroed(4);
  void* arguments[] = {&number, &word};
  ASK(cuLaunchCooperativeKernel(function, 32, 1, 1, 1024, 1, 1, 0, nullptr, arguments));
  ASK(cuLaunchCooperativeKernel(function, 33, 1, 1, 1024, 1, 1, 0, nullptr, arguments));
  OK(cuCtxSynchronize());
  OK(cuCtxPopCurrent(&context));
}

int main(int count, char**) {
  records = count > 1;
  std::ifstream table(std::filesystem::path(__FILE__).parent_path() / "../recordings/h100/driver.tsv");
  for (std::string row, answer; std::getline(table, row, '\t') && std::getline(table, answer);) recorded[row] = answer;
  before_init();
  OK(cuInit(0));
  without_context();
  primary_context();
  OK(cudaSetDevice(0));
  memory();
  virtual_memory();
  green_contexts();
  kernels();
  if (!records && disagreements == 0) std::puts("all rows agree");
  return disagreements;
}
