// The toolkit's declarations of the runtime API. Each function that this folder defines is exported through them.
#pragma once

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

// For the entry points that no public header declares.
#define GRIDLOCK_EXPORT extern "C" __attribute__((visibility("default")))
