#pragma once

#include "api/call.h"

namespace gridlock::api {

// Null is the current one. Refuses one that is not active.
ContextRef context_at(Call& call, CUcontext handle);
// Resets the primary context if that was its last reference.
void release_primary(Call& call, unsigned device);
// A thread that has it current keeps it so, unless it is the caller.
void forget_context(Call& call, CUcontext handle);

// The event stands for all that the context has been given so far.
void record_in(Call& call, const CudaContext& context, CUevent event);
// All that the context is given from now on waits for the event.
void wait_in(Call& call, const CudaContext& context, CUevent event);

}  // namespace gridlock::api
