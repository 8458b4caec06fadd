#pragma once

#include <span>
#include <string_view>

// Set by the _ptsz and _ptds entry points, which then jump to the plain ones. The call clears it.
extern "C" __attribute__((tls_model("initial-exec"))) thread_local constinit bool gridlock_per_thread_stream;

// Likewise set by a driver function that jumps to the runtime's, or to a later version of itself.
extern "C" __attribute__((tls_model("initial-exec"))) thread_local constinit const char* gridlock_driver_name;

namespace gridlock::api {

// One version of a driver function.
struct DriverFunction {
  std::string_view name;  // without a suffix
  int since;              // the version of CUDA that brought it
  bool per_thread;
  void* address;
};

// By name, then by version, and the per-thread form last.
std::span<const DriverFunction> versions_of(std::string_view name);
// As the program spells it: cuMemAlloc for cuMemAlloc_v2.
const char* without_version(const char* symbol);

// Journals the call as `unsupported`, and returns its error code.
int unsupported_call(const char* name, const void* site);
int unsupported_driver_call(const char* name, const void* site);

}  // namespace gridlock::api
