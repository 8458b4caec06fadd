#pragma once

#include <exception>

#include "abi/service.h"
#include "api/toolkit.h"

namespace gridlock::api {

// The code that the program gets for a failed call. What gridlock itself lacks is also journalled, once.
cudaError_t to_runtime_error(const std::exception_ptr& failure) noexcept;
cudaError_t to_runtime_error(abi::Fault fault);

CUresult to_driver_error(cudaError_t error);
// Null for a number that the runtime does not use.
const char* description_of(cudaError_t error);

// For cudaGetLastError.
cudaError_t remember(cudaError_t error);

}  // namespace gridlock::api
