#include "api/cublas/handle.h"

namespace gridlock::api {

int library_call(const Statuses& statuses, Body body, const char* name, const void* site) {
  const cudaError_t last_error = this_thread().last_error;
  const cudaError_t error = runtime_call(body, name, site);
  this_thread().last_error = last_error;
  if (error == cudaSuccess) return 0;
  if (error == cudaErrorInvalidResourceHandle || error == cudaErrorNoDevice) return statuses.not_initialised;
  if (error == cudaErrorInvalidValue || error == cudaErrorInvalidPitchValue) return statuses.invalid_value;
  return error == cudaErrorNotSupported ? statuses.not_supported : statuses.execution_failed;
}

LibraryHandle& state_of(Call& call, Handle handle) { return *call.runtime.library_handles.at(handle); }

}  // namespace gridlock::api
