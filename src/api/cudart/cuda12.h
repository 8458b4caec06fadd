// Those of CUDA 12's forms that the driver has too, as earlier versions of its functions.
#pragma once

#include "api/toolkit.h"

extern "C" {

cudaError_t cuda12_cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device);
cudaError_t cuda12_cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device, cudaStream_t stream);
cudaError_t cuda12_cudaMemcpyBatchAsync(void** to, void** from, size_t* bytes, size_t count,
                                        cudaMemcpyAttributes* attributes, size_t* starts, size_t attribute_count,
                                        size_t* failed, cudaStream_t stream);
cudaError_t cuda12_cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, cudaGraphNodeParams* parameters);
cudaError_t cuda12_cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                            size_t count);
cudaError_t cuda12_cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                               const cudaGraphNode_t* to, size_t count);
cudaError_t cuda12_cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count);
cudaError_t cuda12_cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count);
cudaError_t cuda12_cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count);
cudaError_t cuda12_cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                            unsigned long long* id);
cudaError_t cuda12_cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                               unsigned long long* id, cudaGraph_t* graph,
                                               const cudaGraphNode_t** frontier, size_t* count);
cudaError_t cuda12_cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes, size_t count,
                                                       unsigned flags);

}  // extern "C"
