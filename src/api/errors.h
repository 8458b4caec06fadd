#pragma once

#include <exception>

#include "abi/service.h"
#include "api/toolkit.h"

namespace gridlock::api {

// The code that the program gets for a failed call. What gridlock itself lacks is also journalled, once.
cudaError_t to_runtime_error(const std::exception_ptr& failure) noexcept;
cudaError_t to_runtime_error(abi::Fault fault);

// For cudaGetLastError.
cudaError_t remember(cudaError_t error);

}  // namespace gridlock::api
