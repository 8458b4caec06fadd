// The names and descriptions of the driver's errors.
#include "api/errors.h"

#include <algorithm>

namespace gridlock::api {
namespace {

struct ErrorName {
  CUresult error;
  const char* name;
};

constexpr ErrorName kNames[] = {
#define ERROR(name) {name, #name},
#include "api/driver_errors.inc"
};

}  // namespace

extern "C" {

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (name == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const ErrorName* known = std::ranges::find(kNames, error, &ErrorName::error);
  *name = known != std::end(kNames) ? known->name : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// The runtime's words for the same error or, for the few that only the driver has, the name.
CUresult cuGetErrorString(CUresult error, const char** text) {
  const CUresult status = cuGetErrorName(error, text);
  const char* description = description_of(static_cast<cudaError_t>(error));
  if (status == CUDA_SUCCESS && description != nullptr) *text = description;
  return status;
}

}  // extern "C"
}  // namespace gridlock::api
