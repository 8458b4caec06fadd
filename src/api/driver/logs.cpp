// The driver's error log. gridlock says what is wrong in its findings, so the log stays empty and calls nobody back.
#include "api/call.h"

namespace gridlock::api {

extern "C" {

CUresult cuLogsRegisterCallback(CUlogsCallback callback, void* /*data*/, CUlogsCallbackHandle* handle) {
  store_if_wanted(handle, reinterpret_cast<CUlogsCallbackHandle>(callback));
  return callback != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return handle != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // extern "C"
}  // namespace gridlock::api
