#pragma once

#include "device/context.h"
#include "device/kernel.h"

namespace gridlock::device {

// Queues a grid that calls the runtime itself. Its stream goes on only when all that it has started has ended too.
// Needs the engine's lock.
Mark enqueue_parent(Context& context, const StreamRef& stream, Kernel& kernel, engine::Launch launch);

}  // namespace gridlock::device
