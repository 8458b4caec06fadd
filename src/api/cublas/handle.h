// What the stand-ins for the closed libraries' functions share.
#pragma once

#include <library_types.h>

#include "api/call.h"

namespace gridlock::api {

// cuBLASLt takes cuBLAS's handles too.
struct LibraryHandle {
  cudaStream_t stream = nullptr;
  int pointer_mode = 0;  // 1: scalars lie on the device
  // Hints, kept for the API.
  int math_mode = 0;
  int atomics_mode = 0;
  int sm_count_target = 0;
};

using Handle = const void*;

struct Statuses {
  int not_initialised;
  int invalid_value;
  int execution_failed;
  int not_supported;
};
inline constexpr Statuses kBlas{1, 7, 13, 15};
inline constexpr Statuses kSparse{1, 3, 6, 10};

// As runtime_call, but with a library's statuses. Leaves the runtime's last error as it was.
int library_call(const Statuses& statuses, Body body, const char* name = __builtin_FUNCTION(),
                 const void* site = __builtin_return_address(0));

LibraryHandle& state_of(Call& call, Handle handle);

}  // namespace gridlock::api
