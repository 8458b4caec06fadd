#pragma once

#include "api/toolkit.h"

namespace gridlock::api {

// As cuGetProcAddress, which needs no GPU. It also finds the functions that are not implemented, since programs look up
// many that they never call.
CUresult find_driver_function(const char* name, void** function, int version, bool per_thread,
                              CUdriverProcAddressQueryResult* result);

}  // namespace gridlock::api
