#pragma once

#include <map>
#include <vector>

#include "api/contexts.h"
#include "api/toolkit.h"
#include "device/stream.h"

namespace gridlock::api {

// What <<<...>>> holds.
struct LaunchConfiguration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  const void* site = nullptr;
};

// What the APIs keep for each of the program's threads.
struct ThreadState {
  struct Frontier {
    std::vector<cudaGraphNode_t> nodes;
    std::vector<cudaGraphEdgeData> edges;
  };

  std::vector<ContextRef> contexts;  // a stack, whose last is current
  unsigned device = 0;               // whose primary context the runtime takes if there is none
  cudaError_t last_error = cudaSuccess;
  bool known_to_context = false;
  std::map<ContextRef, device::StreamRef> own_streams;  // cudaStreamPerThread
  std::vector<LaunchConfiguration> configurations;      // a stack, since a launch's arguments may launch too
  const void* launch_site = nullptr;                    // of the configuration that a stub has just taken
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  std::map<uint64_t, Frontier> frontiers;  // what cudaStreamGetCaptureInfo has pointed to, by stream id

  // In place of the current one.
  void make_current(ContextRef context) {
    if (contexts.empty()) contexts.emplace_back();
    contexts.back() = std::move(context);
  }
};

ThreadState& this_thread();

}  // namespace gridlock::api
