// The toolkit's declarations of both APIs. Each function that this folder defines is exported through them.
#pragma once

#define CUDA_ENABLE_DEPRECATED

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
// With this the header declares every version of a function under its real name, such as cuMemAlloc_v2.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#undef __CUDA_API_VERSION_INTERNAL
#pragma GCC visibility pop

// Takes the brackets off a list of parameters that is one argument of a macro.
#define LIST(...) __VA_ARGS__

// For the entry points that no public header declares.
#define GRIDLOCK_EXPORT extern "C" __attribute__((visibility("default")))
