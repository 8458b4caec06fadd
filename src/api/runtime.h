#pragma once

#include "api/contexts.h"
#include "api/handles.h"
#include "api/toolkit.h"
#include "checks/checks.h"
#include "device/context.h"
#include "device/virtual_memory.h"
#include "hang/watchdog.h"

namespace gridlock::device {
struct Event;
class Graph;
struct Node;
}  // namespace gridlock::device

namespace gridlock::api {

struct Array;
struct LibraryHandle;
struct Link;
struct MipmappedArray;
struct TextureObject;

// The process's GPUs, and the program's handles to what is on them.
class Runtime {
 public:
  // Made by the first call that needs it, and never destroyed. Refused in the child of a fork after that.
  static Runtime& instance();

  // Whether cuInit, or a call of the runtime, has made it.
  static bool exists();

  // Ends the tenant's work, and frees its memory and all that the program has made in it.
  void reset(device::TenantId tenant);

  device::Context context;
  checks::Checks checks;
  hang::Watchdog watchdog;
  Contexts contexts{context};
  Handles<CUdevResourceDesc, gpu::Gpu, device::Refusal::kInvalidValue> partitions;
  Handles<cudaStream_t, device::Stream> streams;
  Handles<cudaEvent_t, device::Event> events;
  Handles<cudaMemPool_t, device::Pool, device::Refusal::kInvalidValue> pools;
  Handles<cudaGraph_t, device::Graph, device::Refusal::kInvalidValue> graphs;
  Handles<cudaGraphExec_t, device::Graph, device::Refusal::kInvalidValue> executables;
  Handles<cudaGraphNode_t, device::Node, device::Refusal::kInvalidValue> nodes;
  Handles<cudaLibrary_t, device::Module> libraries;  // and modules
  Handles<CUlinkState, Link> links;
  device::VirtualMemory virtual_memory{context};
  Handles<cudaArray_const_t, Array> arrays;
  Handles<cudaMipmappedArray_const_t, MipmappedArray> mipmapped_arrays;
  Handles<const void*, TextureObject, device::Refusal::kInvalidValue> textures;  // and surfaces
  Handles<const void*, LibraryHandle> library_handles;

 private:
  Runtime();
};

}  // namespace gridlock::api
