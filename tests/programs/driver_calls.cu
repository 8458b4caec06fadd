// The driver API does what it says, alone and beside the runtime.
// nvcc: -arch=sm_90 -lcuda
// run: --gpu h100 => pass
// run: --check races,uninit => pass
// run: -- lacking => unsupported
// says: cuIpcGetMemHandle is not implemented
// run: -- private => unsupported
// says: needs the private interface of NVIDIA's driver
#include <cooperative_groups.h>
#include <dlfcn.h>

#include <cstring>
#include <string>
#include <vector>

#include "driver.h"

constexpr size_t kGranule = 2 << 20;

__device__ int variable = 1;
__global__ void take_variable(int* result) { *result = variable++; }
__global__ void sample(cudaTextureObject_t texture, float* result) { *result = tex2D<float>(texture, 1.5f, 1.5f); }
__global__ void gather(int* words) {
  words[blockIdx.x] = blockIdx.x;
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) words[4] = words[1] + words[2] + words[3];
}

CUfunction function_in(const void* code, const char* name) {
  CUmodule module;
  CUfunction function;
  OK(cuModuleLoadData(&module, code));
  OK(cuModuleGetFunction(&function, module, name));
  return function;
}

void finds_functions() {
  void* function = nullptr;
  for (const char* name : {"libcuda.so.1", "libcuda.so"}) {
    const auto count = (decltype(&cuDeviceGetCount))dlsym(dlopen(name, RTLD_NOW), "cuDeviceGetCount");
    int devices = 0;
    OK(count(&devices));
    EXPECT(devices == 1);
  }
  // This version has no parameters for a new context.
  CUcontext context;
  OK(cuGetProcAddress("cuCtxCreate", &function, 11000, 0, nullptr));
  OK(((CUresult (*)(CUcontext*, unsigned, CUdevice))function)(&context, 0, 0));
  unsigned long long legacy = 0, own = 0, asked = 0;
  OK(cuStreamGetId(CU_STREAM_LEGACY, &legacy));
  OK(cuStreamGetId(CU_STREAM_PER_THREAD, &own));
  OK(cuGetProcAddress("cuStreamGetId", &function, 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
  OK(((decltype(&cuStreamGetId))function)(nullptr, &asked));
  EXPECT(asked == own && own != legacy);
  OK(cuCtxDestroy(context));
}

void launches() {
  std::string code = kAddPtx;
  CUmodule module;
  OK(cuModuleLoadData(&module, code.c_str()));
  code.assign(code.size(), ' ');
  CUfunction add;
  OK(cuModuleGetFunction(&add, module, "add"));
  const CUdeviceptr word = zeroed(4);
  OK(launch(add, 2, 3, nullptr, char(1), word));

  struct {
    char step;
    CUdeviceptr word;
  } buffer{10, word};
  size_t bytes = sizeof buffer;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  const CUlaunchConfig config{1, 1, 1, 2, 1, 1};
  OK(cuLaunchKernelEx(&config, add, nullptr, extra));
  EXPECT(fetch<int>(word) == 26);
  CUdeviceptr count;
  OK(cuModuleGetGlobal(&count, &bytes, module, "launches"));
  EXPECT(bytes == 4 && fetch<int>(count) == 48);

  CUlibrary library;
  CUkernel kernel;
  OK(cuLibraryLoadData(&library, kAddPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "add"));
  OK(launch((CUfunction)kernel, 1, 1, nullptr, char(4), word));
  EXPECT(fetch<int>(word) == 30);

  OK(cuFuncSetBlockShape(add, 2, 1, 1));
  OK(cuParamSetv(add, 0, &buffer, sizeof buffer));
  OK(cuParamSetSize(add, sizeof buffer));
  OK(cuLaunchGrid(add, 1, 3));
  EXPECT(fetch<int>(word) == 90);

  CUdeviceptr words = zeroed(20);
  void* arguments[] = {&words};
  OK(cuLaunchCooperativeKernel(function_of(gather), 4, 1, 1, 1, 1, 1, 0, nullptr, arguments));
  EXPECT(fetch<int>(words + 16) == 6);
}

void links() {
  const std::string head = ".version 7.0\n.target sm_75\n.address_size 64\n";
  std::string callee = head + ".visible .func (.param .u32 result) answer() { st.param.u32 [result], 42; ret; }";
  std::string caller = head + R"(.extern .func (.param .u32 result) answer();
.visible .entry ask(.param .u64 word) {
  .reg .u32 %value; .reg .u64 %word; .param .u32 result;
  call (result), answer, ();
  ld.param.u32 %value, [result]; ld.param.u64 %word, [word]; st.u32 [%word], %value; ret;
})";
  CUlinkState link;
  OK(cuLinkCreate(0, nullptr, nullptr, &link));
  for (std::string* part : {&caller, &callee})
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, part->data(), part->size() + 1, "part", 0, nullptr, nullptr));
  void* code;
  size_t bytes;
  OK(cuLinkComplete(link, &code, &bytes));
  const std::vector<char> kept((char*)code, (char*)code + bytes);
  OK(cuLinkDestroy(link));
  const CUdeviceptr word = zeroed(4);
  OK(launch(function_in(kept.data(), "ask"), 1, 1, nullptr, word));
  EXPECT(fetch<int>(word) == 42);
}

void keeps_contexts_apart(CUcontext primary) {
  int* result;
  OK(cudaMallocHost(&result, 4));
  const auto take = [&] {
    take_variable<<<1, 1>>>(result);
    OK(cuCtxSynchronize());
    return *result;
  };
  EXPECT(take() == 1 && take() == 2);
  const CUcontext other = new_context();
  EXPECT(take() == 1);
  OK(cuCtxDestroy(other));
  CUcontext current;
  OK(cuCtxGetCurrent(&current));
  EXPECT(current == primary && take() == 3);
}

void copies_and_samples() {
  CUdeviceptr rows;
  size_t pitch;
  OK(cuMemAllocPitch(&rows, &pitch, 8, 4, 4));
  OK(cuMemsetD2D16(rows, pitch, 0x3300, 4, 4));
  CUarray array;
  const CUDA_ARRAY_DESCRIPTOR shape{4, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  OK(cuArrayCreate(&array, &shape));
  const CUDA_MEMCPY2D box{.srcXInBytes = 2,
                          .srcY = 1,
                          .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = rows,
                          .srcPitch = pitch,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = array,
                          .WidthInBytes = 4,
                          .Height = 2};
  OK(cuMemcpy2D(&box));
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  resource.res.array.hArray = array;
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture;
  OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  const CUdeviceptr result = zeroed(4);
  OK(launch(function_of(sample), 1, 1, nullptr, texture, result));
  EXPECT(fetch<float>(result) == 0.2f);
  OK(cuTexObjectDestroy(texture));
  OK(cuArrayDestroy(array));
}

void maps_memory() {
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr start;
  CUmemGenericAllocationHandle blocks[2];
  OK(cuMemAddressReserve(&start, 3 * kGranule, 0, 0, 0));
  for (int i = 0; i < 2; ++i) {
    OK(cuMemCreate(&blocks[i], kGranule, &properties, 0));
    OK(cuMemMap(start + i * kGranule, kGranule, 0, blocks[i], 0));
    OK(cuMemSetAccess(start + i * kGranule, kGranule, &access, 1));
  }
  const int across[] = {7, 8};
  OK(cuMemcpyHtoD(start + kGranule - 4, across, 8));
  OK(launch(function_in(kAddPtx, "add"), 1, 1, nullptr, char(1), start + kGranule));
  OK(cuCtxSynchronize());
  // A block keeps its contents when it moves.
  OK(cuMemUnmap(start + kGranule, kGranule));
  OK(cuMemMap(start + 2 * kGranule, kGranule, 0, blocks[1], 0));
  OK(cuMemSetAccess(start + 2 * kGranule, kGranule, &access, 1));
  for (const auto block : blocks) OK(cuMemRelease(block));
  EXPECT(fetch<int>(start + kGranule - 4) == 7 && fetch<int>(start + 2 * kGranule) == 9);
  for (const int i : {0, 2}) OK(cuMemUnmap(start + i * kGranule, kGranule));
  OK(cuMemAddressFree(start, 3 * kGranule));
}

void orders_streams_by_values() {
  const CUfunction add = function_in(kAddPtx, "add");
  const CUdeviceptr flag = zeroed(8), word = zeroed(4);
  OK(cuCtxSynchronize());
  CUstream first, second;
  OK(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
  OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  OK(cuMemsetD32Async(word, 5, 1, second));
  OK(cuStreamWriteValue64(second, flag, 3ull << 32, 0));
  OK(cuStreamWaitValue64(first, flag, 1ull << 32, CU_STREAM_WAIT_VALUE_GEQ));
  OK(cuStreamWaitValue32(first, flag + 4, 3, CU_STREAM_WAIT_VALUE_EQ));
  OK(cuStreamWaitValue32(first, flag + 4, 6, CU_STREAM_WAIT_VALUE_AND));
  OK(cuStreamWaitValue32(first, flag + 4, ~4u, CU_STREAM_WAIT_VALUE_NOR));
  OK(launch(add, 1, 1, first, char(1), word));
  OK(cudaStreamSynchronize(first));
  EXPECT(fetch<int>(word) == 6);
}

void builds_graphs(CUcontext context) {
  CUdeviceptr word = zeroed(4);
  char step = 2;
  void* arguments[] = {&step, &word};
  CUgraph graph;
  CUgraphNode fill, kernel, copy;
  int result = 0;
  OK(cuGraphCreate(&graph, 0));
  const CUDA_MEMSET_NODE_PARAMS filling{word, 0, 10, 4, 1, 1};
  OK(cuGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling, context));
  CUDA_KERNEL_NODE_PARAMS adding{function_in(kAddPtx, "add"), 1, 1, 1, 1, 1, 1, 0, arguments};
  OK(cuGraphAddKernelNode(&kernel, graph, &fill, 1, &adding));
  const CUDA_MEMCPY3D copying{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                              .srcDevice = word,
                              .dstMemoryType = CU_MEMORYTYPE_HOST,
                              .dstHost = &result,
                              .WidthInBytes = 4,
                              .Height = 1,
                              .Depth = 1};
  OK(cuGraphAddMemcpyNode(&copy, graph, &kernel, 1, &copying, context));
  CUgraphExec executable;
  OK(cuGraphInstantiate(&executable, graph, 0));
  adding.blockDimX = 3;
  OK(cuGraphExecKernelNodeSetParams(executable, kernel, &adding));
  OK(cuGraphLaunch(executable, nullptr));
  OK(cuCtxSynchronize());
  EXPECT(result == 16);
}

void uses_a_green_context() {
  const CUgreenCtx green = green_context(8);
  CUstream stream;
  CUevent event;
  OK(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
  OK(cuEventCreate(&event, 0));
  const CUdeviceptr word = zeroed(4);
  OK(cuEventRecord(event, nullptr));
  OK(cuGreenCtxWaitEvent(green, event));
  OK(launch(function_in(kAddPtx, "add"), 100, 1, stream, char(1), word));
  OK(cuGreenCtxRecordEvent(green, event));
  OK(cuEventSynchronize(event));
  EXPECT(fetch<int>(word) == 100);
  OK(cuStreamDestroy(stream));
  OK(cuGreenCtxDestroy(green));
}

int main(int count, char** arguments) {
  const std::string mode = count > 1 ? arguments[1] : "";
  const void* table;
  CUipcMemHandle handle;
  if (mode == "lacking") return cuIpcGetMemHandle(&handle, 0);
  if (mode == "private") return cuGetExportTable(&table, nullptr);
  OK(cuInit(0));
  finds_functions();
  CUcontext primary;
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuCtxSetCurrent(primary));
  launches();
  links();
  keeps_contexts_apart(primary);
  copies_and_samples();
  maps_memory();
  orders_streams_by_values();
  builds_graphs(primary);
  uses_a_green_context();
  std::puts("all done");
}
