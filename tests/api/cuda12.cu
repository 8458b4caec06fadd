// Calls the runtime as a program built with CUDA 12 does. The sizes and offsets are those of its headers.
#include <dlfcn.h>

#include <cstring>

#include "../programs/expect.h"

template <class... Arguments>
cudaError_t old(const char* name, Arguments... arguments) {
  void* function = dlvsym(RTLD_DEFAULT, name, "libcudart.so.12");
  EXPECT(function != nullptr);
  return reinterpret_cast<cudaError_t (*)(Arguments...)>(function)(arguments...);
}

int attribute(cudaDeviceAttr which) {
  int value;
  OK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

int main() {
  int words[300];
  const auto at = [&](int offset) { return words[offset / sizeof(int)]; };
  std::memset(words, -1, sizeof words);
  OK(old("cudaGetDeviceProperties_v2", words, 0));
  EXPECT(at(348) == attribute(cudaDevAttrClockRate) && at(388) == attribute(cudaDevAttrMultiProcessorCount));
  EXPECT(at(640) == attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor));
  EXPECT(at(696) == attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) &&
         at(772) == attribute(cudaDevAttrClusterLaunch));
  EXPECT(at(1028) == 0 && at(1032) == -1);

  void* managed;
  OK(old("cudaMallocManaged", &managed, size_t{64}, cudaMemAttachGlobal));
  OK(old("cudaMemPrefetchAsync", managed, size_t{64}, cudaCpuDeviceId, nullptr));
  EXPECT_STATUS(cudaErrorInvalidDevice, old("cudaMemPrefetchAsync_ptsz", managed, size_t{64}, 5, nullptr));
  std::memset(words, -1, sizeof words);
  OK(old("cudaPointerGetAttributes", words, managed));
  EXPECT(at(0) == cudaMemoryTypeManaged && at(24) == -1);

  cudaGraph_t graph;
  cudaGraphNode_t nodes[2];
  size_t edges = 0;
  OK(cudaGraphCreate(&graph, 0));
  for (cudaGraphNode_t& node : nodes) OK(cudaGraphAddEmptyNode(&node, graph, nullptr, 0));
  OK(old("cudaGraphAddDependencies", graph, nodes, nodes + 1, size_t{1}));
  OK(old("cudaGraphGetEdges_v2", graph, nullptr, nullptr, nullptr, &edges));
  EXPECT(edges == 1);
  OK(old("cudaThreadSynchronize"));
  OK(old("cudaRuntimeGetVersion", words));
  EXPECT(words[0] / 1000 == 12);
}
