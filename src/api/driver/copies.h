#pragma once

#include "api/common/copies.h"

namespace gridlock::api {

device::Copy to_copy(const CUDA_MEMCPY3D& box);
CUDA_MEMCPY3D to_box(const device::Copy& copy);

}  // namespace gridlock::api
