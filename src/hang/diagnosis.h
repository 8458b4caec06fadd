#pragma once

#include "hang/experiments.h"

namespace gridlock::hang {

// Names the cause of a proved hang, and explains it. The device is of no more use afterwards.
report::Finding diagnose(device::Context& context, const engine::Engine::Pause& pause, std::span<const Crowd> crowds);

}  // namespace gridlock::hang
