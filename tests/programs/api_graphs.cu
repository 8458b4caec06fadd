// Graphs: built by hand, captured, and updated.
// nvcc: -arch=sm_80
// run: --gpu h100 => pass
#include "expect.h"

__global__ void append(int* word, int digit) { *word = *word * 10 + digit; }

cudaStream_t stream;
int* word;

int result_of(cudaGraphExec_t executable) {
  OK(cudaMemsetAsync(word, 0, 4, stream));
  OK(cudaGraphLaunch(executable, stream));
  return fetch(word);
}

void by_hand() {
  cudaGraph_t graph, outer;
  cudaGraphNode_t fill, kernel, copy, child;
  cudaGraphExec_t executable;
  int digit = 2, seen = 0;
  void* arguments[] = {&word, &digit};
  const cudaMemsetParams one{word, 0, 1, 4, 1, 1};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(append), 1, 1, 0, arguments};
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
  OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &one));
  OK(cudaGraphAddDependencies(graph, &fill, &kernel, nullptr, 1));
  OK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, &seen, word, 4, cudaMemcpyDeviceToHost));
  OK(cudaGraphInstantiate(&executable, graph));
  EXPECT(result_of(executable) == 12 && seen == 12);

  digit = 3;
  OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
  EXPECT(result_of(executable) == 13);
  OK(cudaGraphNodeSetEnabled(executable, fill, 0));
  EXPECT(result_of(executable) == 3);
  cudaKernelNodeParams kept;
  OK(cudaGraphKernelNodeGetParams(kernel, &kept));
  EXPECT(kept.func == launch.func && *static_cast<int*>(kept.kernelParams[1]) == 2);

  OK(cudaGraphCreate(&outer, 0));
  OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
  OK(cudaGraphAddKernelNode(&fill, outer, &child, 1, &launch));
  OK(cudaGraphAddDependencies(graph, &copy, &kernel, nullptr, 1));
  EXPECT_STATUS(cudaErrorInvalidValue, cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphInstantiate(&executable, outer));
  EXPECT(result_of(executable) == 123);
}

cudaGraph_t capture(int digit, int launches) {
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < launches; ++i) append<<<1, 1, 0, stream>>>(word, digit);
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void updated() {
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo update;
  OK(cudaGraphInstantiate(&executable, capture(4, 2)));
  EXPECT(result_of(executable) == 44);
  OK(cudaGraphExecUpdate(executable, capture(5, 2), &update));
  EXPECT(result_of(executable) == 55);
  EXPECT_STATUS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, capture(6, 3), &update));
  EXPECT(update.result == cudaGraphExecUpdateErrorTopologyChanged && result_of(executable) == 55);
}

void with_memory() {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  int* scratch;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, 4, stream));
  OK(cudaMemsetAsync(scratch, 0, 4, stream));
  append<<<1, 1, 0, stream>>>(scratch, 7);
  OK(cudaMemcpyAsync(word, scratch, 4, cudaMemcpyDefault, stream));
  OK(cudaFreeAsync(scratch, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  EXPECT(result_of(executable) == 7 && result_of(executable) == 7);
}

void misuse() {
  cudaGraph_t graph;
  cudaStream_t side;
  cudaEvent_t fork;
  EXPECT_STATUS(cudaErrorIllegalState, cudaStreamEndCapture(stream, &graph));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_STATUS(cudaErrorStreamCaptureUnsupported, cudaStreamSynchronize(stream));
  EXPECT_STATUS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));

  OK(cudaStreamCreate(&side));
  OK(cudaEventCreate(&fork));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaEventRecord(fork, stream));
  OK(cudaStreamWaitEvent(side, fork));
  append<<<1, 1, 0, side>>>(word, 1);
  EXPECT_STATUS(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));
}

int main() {
  OK(cudaStreamCreate(&stream));
  OK(cudaMalloc(&word, 4));
  by_hand();
  updated();
  with_memory();
  misuse();
}
