// The driver functions that take the same arguments as another function, and do the same. Each leaves its name for the
// call to find, and jumps there; the call then follows the driver's rules for contexts and errors.
#include <type_traits>

#include "api/cudart/cuda12.h"
#include "api/exports.h"

namespace gridlock::api {
namespace {

template <class Pointer>
concept PointsToData = std::is_pointer_v<Pointer> && requires { sizeof(std::remove_pointer_t<Pointer>); };

template <class One, class Other>
consteval bool is_alike() {
  if constexpr (PointsToData<One> && PointsToData<Other>) {
    return is_alike<std::remove_pointer_t<One>, std::remove_pointer_t<Other>>();
  }
  return sizeof(One) == sizeof(Other) && std::is_floating_point_v<One> == std::is_floating_point_v<Other>;
}

template <class Result, class... Ours, class... Theirs>
consteval bool takes_the_same(CUresult (*)(Ours...), Result (*)(Theirs...)) {
  return (is_alike<Ours, Theirs>() && ...);
}

}  // namespace

#define FORWARD(name, target)                                                                        \
  static_assert(takes_the_same(name, target));                                                       \
  asm(".pushsection .rodata; 1: .asciz \"" #name                                                     \
      "\"; .popsection\n"                                                                            \
      ".pushsection .text; .globl " #name "; .type " #name ", @function; " #name                     \
      ":\n"                                                                                          \
      "leaq 1b(%rip), %r11; movq gridlock_driver_name@gottpoff(%rip), %rax; movq %r11, %fs:(%rax)\n" \
      "jmp " #target "@PLT; .size " #name ", . - " #name "; .popsection");

// Devices and contexts.
FORWARD(cuDeviceGetAttribute, cudaDeviceGetAttribute)
FORWARD(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId)
FORWARD(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId)
FORWARD(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer)
FORWARD(cuDeviceGetP2PAttribute, cudaDeviceGetP2PAttribute)
FORWARD(cuCtxResetPersistingL2Cache, cudaCtxResetPersistingL2Cache)
FORWARD(cuDeviceGetCount, cudaGetDeviceCount)
FORWARD(cuCtxGetDevice, cudaGetDevice)
FORWARD(cuCtxSynchronize, cudaDeviceSynchronize)
FORWARD(cuCtxSetFlags, cudaSetDeviceFlags)
FORWARD(cuCtxSetLimit, cudaDeviceSetLimit)
FORWARD(cuCtxGetLimit, cudaDeviceGetLimit)
FORWARD(cuCtxSetCacheConfig, cudaDeviceSetCacheConfig)
FORWARD(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig)
FORWARD(cuCtxSetSharedMemConfig, cudaDeviceSetSharedMemConfig)
FORWARD(cuCtxGetSharedMemConfig, cudaDeviceGetSharedMemConfig)
FORWARD(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange)

// Memory.
FORWARD(cuMemFree_v2, cudaFree)
FORWARD(cuMemAllocHost_v2, cudaMallocHost)
FORWARD(cuMemHostAlloc, cudaHostAlloc)
FORWARD(cuMemFreeHost, cudaFreeHost)
FORWARD(cuMemHostRegister, cudaHostRegister)
FORWARD(cuMemHostRegister_v2, cudaHostRegister)
FORWARD(cuMemHostUnregister, cudaHostUnregister)
FORWARD(cuMemHostGetDevicePointer_v2, cudaHostGetDevicePointer)
FORWARD(cuMemHostGetFlags, cudaHostGetFlags)
FORWARD(cuMemAllocAsync, cudaMallocAsync)
FORWARD(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync)
FORWARD(cuMemFreeAsync, cudaFreeAsync)
FORWARD(cuMemGetInfo_v2, cudaMemGetInfo)
FORWARD(cuMemAdvise_v2, cudaMemAdvise)
FORWARD(cuMemPrefetchAsync_v2, cudaMemPrefetchAsync)
FORWARD(cuMemcpyBatchAsync_v2, cudaMemcpyBatchAsync)
FORWARD(cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool)
FORWARD(cuDeviceGetMemPool, cudaDeviceGetMemPool)
FORWARD(cuDeviceSetMemPool, cudaDeviceSetMemPool)
FORWARD(cuMemGetDefaultMemPool, cudaMemGetDefaultMemPool)
FORWARD(cuMemGetMemPool, cudaMemGetMemPool)
FORWARD(cuMemSetMemPool, cudaMemSetMemPool)
FORWARD(cuMemPoolCreate, cudaMemPoolCreate)
FORWARD(cuMemPoolDestroy, cudaMemPoolDestroy)
FORWARD(cuMemPoolTrimTo, cudaMemPoolTrimTo)
FORWARD(cuMemPoolSetAttribute, cudaMemPoolSetAttribute)
FORWARD(cuMemPoolGetAttribute, cudaMemPoolGetAttribute)
FORWARD(cuMemPoolSetAccess, cudaMemPoolSetAccess)
FORWARD(cuMemPoolGetAccess, cudaMemPoolGetAccess)

// Arrays and textures.
FORWARD(cuArrayDestroy, cudaFreeArray)
FORWARD(cuMipmappedArrayGetLevel, cudaGetMipmappedArrayLevel)
FORWARD(cuMipmappedArrayDestroy, cudaFreeMipmappedArray)
FORWARD(cuTexObjectDestroy, cudaDestroyTextureObject)
FORWARD(cuSurfObjectDestroy, cudaDestroySurfaceObject)

// Streams and events.
FORWARD(cuStreamCreate, cudaStreamCreateWithFlags)
FORWARD(cuEventCreate, cudaEventCreateWithFlags)
FORWARD(cuStreamCreateWithPriority, cudaStreamCreateWithPriority)
FORWARD(cuStreamDestroy, cudaStreamDestroy)
FORWARD(cuStreamDestroy_v2, cudaStreamDestroy)
FORWARD(cuStreamSynchronize, cudaStreamSynchronize)
FORWARD(cuStreamQuery, cudaStreamQuery)
FORWARD(cuStreamWaitEvent, cudaStreamWaitEvent)
FORWARD(cuStreamAddCallback, cudaStreamAddCallback)
FORWARD(cuStreamAttachMemAsync, cudaStreamAttachMemAsync)
FORWARD(cuStreamGetPriority, cudaStreamGetPriority)
FORWARD(cuStreamGetFlags, cudaStreamGetFlags)
FORWARD(cuStreamGetId, cudaStreamGetId)
FORWARD(cuStreamGetDevice, cudaStreamGetDevice)
FORWARD(cuStreamSetAttribute, cudaStreamSetAttribute)
FORWARD(cuStreamGetAttribute, cudaStreamGetAttribute)
FORWARD(cuStreamCopyAttributes, cudaStreamCopyAttributes)
FORWARD(cuStreamBeginCapture_v2, cudaStreamBeginCapture)
FORWARD(cuStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph)
FORWARD(cuStreamEndCapture, cudaStreamEndCapture)
FORWARD(cuStreamIsCapturing, cudaStreamIsCapturing)
FORWARD(cuStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo)
FORWARD(cuStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies)
FORWARD(cuThreadExchangeStreamCaptureMode, cudaThreadExchangeStreamCaptureMode)
FORWARD(cuLaunchHostFunc, cudaLaunchHostFunc)
FORWARD(cuEventDestroy, cudaEventDestroy)
FORWARD(cuEventDestroy_v2, cudaEventDestroy)
FORWARD(cuEventRecord, cudaEventRecord)
FORWARD(cuEventRecordWithFlags, cudaEventRecordWithFlags)
FORWARD(cuEventQuery, cudaEventQuery)
FORWARD(cuEventSynchronize, cudaEventSynchronize)
FORWARD(cuEventElapsedTime, cudaEventElapsedTime)
FORWARD(cuEventElapsedTime_v2, cudaEventElapsedTime)

// Libraries and kernels.
FORWARD(cuLibraryLoadData, cudaLibraryLoadData)
FORWARD(cuLibraryLoadFromFile, cudaLibraryLoadFromFile)
FORWARD(cuLibraryUnload, cudaLibraryUnload)
FORWARD(cuLibraryGetKernel, cudaLibraryGetKernel)
FORWARD(cuLibraryGetKernelCount, cudaLibraryGetKernelCount)
FORWARD(cuLibraryEnumerateKernels, cudaLibraryEnumerateKernels)
FORWARD(cuLibraryGetGlobal, cudaLibraryGetGlobal)
FORWARD(cuLibraryGetManaged, cudaLibraryGetManaged)
FORWARD(cuFuncSetAttribute, cudaFuncSetAttribute)
FORWARD(cuFuncSetCacheConfig, cudaFuncSetCacheConfig)
FORWARD(cuFuncSetSharedMemConfig, cudaFuncSetSharedMemConfig)
FORWARD(cuFuncGetName, cudaFuncGetName)
FORWARD(cuFuncGetParamInfo, cudaFuncGetParamInfo)
FORWARD(cuOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessor)
FORWARD(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
FORWARD(cuOccupancyAvailableDynamicSMemPerBlock, cudaOccupancyAvailableDynamicSMemPerBlock)
FORWARD(cuModuleUnload, cudaLibraryUnload)
FORWARD(cuModuleGetFunctionCount, cudaLibraryGetKernelCount)
FORWARD(cuModuleEnumerateFunctions, cudaLibraryEnumerateKernels)
FORWARD(cuModuleGetGlobal_v2, cudaLibraryGetGlobal)
FORWARD(cuKernelGetName, cudaFuncGetName)
FORWARD(cuKernelGetParamInfo, cudaFuncGetParamInfo)

// Graphs.
FORWARD(cuGraphCreate, cudaGraphCreate)
FORWARD(cuGraphDestroy, cudaGraphDestroy)
FORWARD(cuGraphClone, cudaGraphClone)
FORWARD(cuGraphNodeFindInClone, cudaGraphNodeFindInClone)
FORWARD(cuGraphDestroyNode, cudaGraphDestroyNode)
FORWARD(cuGraphGetNodes, cudaGraphGetNodes)
FORWARD(cuGraphGetRootNodes, cudaGraphGetRootNodes)
FORWARD(cuGraphGetEdges_v2, cudaGraphGetEdges)
FORWARD(cuGraphNodeGetDependencies_v2, cudaGraphNodeGetDependencies)
FORWARD(cuGraphNodeGetDependentNodes_v2, cudaGraphNodeGetDependentNodes)
FORWARD(cuGraphAddDependencies_v2, cudaGraphAddDependencies)
FORWARD(cuGraphRemoveDependencies_v2, cudaGraphRemoveDependencies)
FORWARD(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags)
FORWARD(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams)
FORWARD(cuGraphExecGetFlags, cudaGraphExecGetFlags)
FORWARD(cuGraphExecUpdate_v2, cudaGraphExecUpdate)
FORWARD(cuGraphExecDestroy, cudaGraphExecDestroy)
FORWARD(cuGraphUpload, cudaGraphUpload)
FORWARD(cuGraphLaunch, cudaGraphLaunch)
FORWARD(cuGraphNodeGetType, cudaGraphNodeGetType)
FORWARD(cuGraphNodeSetEnabled, cudaGraphNodeSetEnabled)
FORWARD(cuGraphNodeGetEnabled, cudaGraphNodeGetEnabled)
FORWARD(cuGraphAddEmptyNode, cudaGraphAddEmptyNode)
FORWARD(cuGraphKernelNodeSetAttribute, cudaGraphKernelNodeSetAttribute)
FORWARD(cuGraphMemsetNodeGetParams, cudaGraphMemsetNodeGetParams)
FORWARD(cuGraphMemsetNodeSetParams, cudaGraphMemsetNodeSetParams)
FORWARD(cuGraphAddHostNode, cudaGraphAddHostNode)
FORWARD(cuGraphHostNodeGetParams, cudaGraphHostNodeGetParams)
FORWARD(cuGraphHostNodeSetParams, cudaGraphHostNodeSetParams)
FORWARD(cuGraphExecHostNodeSetParams, cudaGraphExecHostNodeSetParams)
FORWARD(cuGraphAddChildGraphNode, cudaGraphAddChildGraphNode)
FORWARD(cuGraphChildGraphNodeGetGraph, cudaGraphChildGraphNodeGetGraph)
FORWARD(cuGraphExecChildGraphNodeSetParams, cudaGraphExecChildGraphNodeSetParams)
FORWARD(cuGraphAddEventRecordNode, cudaGraphAddEventRecordNode)
FORWARD(cuGraphEventRecordNodeGetEvent, cudaGraphEventRecordNodeGetEvent)
FORWARD(cuGraphEventRecordNodeSetEvent, cudaGraphEventRecordNodeSetEvent)
FORWARD(cuGraphExecEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent)
FORWARD(cuGraphAddEventWaitNode, cudaGraphAddEventWaitNode)
FORWARD(cuGraphEventWaitNodeGetEvent, cudaGraphEventWaitNodeGetEvent)
FORWARD(cuGraphEventWaitNodeSetEvent, cudaGraphEventWaitNodeSetEvent)
FORWARD(cuGraphExecEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent)
FORWARD(cuGraphAddMemAllocNode, cudaGraphAddMemAllocNode)
FORWARD(cuGraphAddMemFreeNode, cudaGraphAddMemFreeNode)
FORWARD(cuGraphMemFreeNodeGetParams, cudaGraphMemFreeNodeGetParams)
FORWARD(cuDeviceGraphMemTrim, cudaDeviceGraphMemTrim)

// Earlier versions.
FORWARD(cuMemAdvise, cuda12_cudaMemAdvise)
FORWARD(cuMemPrefetchAsync, cuda12_cudaMemPrefetchAsync)
FORWARD(cuMemcpyBatchAsync, cuda12_cudaMemcpyBatchAsync)
FORWARD(cuStreamGetCaptureInfo, cuda12_cudaStreamGetCaptureInfo)
FORWARD(cuStreamGetCaptureInfo_v2, cuda12_cudaStreamGetCaptureInfo_v2)
FORWARD(cuStreamUpdateCaptureDependencies, cuda12_cudaStreamUpdateCaptureDependencies)
FORWARD(cuGraphGetEdges, cuda12_cudaGraphGetEdges)
FORWARD(cuGraphNodeGetDependencies, cuda12_cudaGraphNodeGetDependencies)
FORWARD(cuGraphNodeGetDependentNodes, cuda12_cudaGraphNodeGetDependentNodes)
FORWARD(cuGraphAddDependencies, cuda12_cudaGraphAddDependencies)
FORWARD(cuGraphRemoveDependencies, cuda12_cudaGraphRemoveDependencies)
FORWARD(cuDeviceGetUuid, cuDeviceGetUuid_v2)
FORWARD(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2)
FORWARD(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2)
FORWARD(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2)
FORWARD(cuCtxCreate, cuCtxCreate_v2)
FORWARD(cuCtxDestroy, cuCtxDestroy_v2)
FORWARD(cuCtxPushCurrent, cuCtxPushCurrent_v2)
FORWARD(cuCtxPopCurrent, cuCtxPopCurrent_v2)
FORWARD(cuLinkCreate, cuLinkCreate_v2)
FORWARD(cuLinkAddData, cuLinkAddData_v2)
FORWARD(cuLinkAddFile, cuLinkAddFile_v2)
FORWARD(cuGraphInstantiate, cuGraphInstantiate_v2)
FORWARD(cuStreamWaitValue32, cuStreamWaitValue32_v2)
FORWARD(cuStreamWaitValue64, cuStreamWaitValue64_v2)
FORWARD(cuStreamWriteValue32, cuStreamWriteValue32_v2)
FORWARD(cuStreamWriteValue64, cuStreamWriteValue64_v2)
FORWARD(cuStreamBatchMemOp, cuStreamBatchMemOp_v2)
FORWARD(cuCtxDetach, cuCtxDestroy_v2)
FORWARD(cuModuleLoadFatBinary, cuModuleLoadData)
FORWARD(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2)

}  // namespace gridlock::api
