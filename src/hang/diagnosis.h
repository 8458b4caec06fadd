#pragma once

#include "hang/experiments.h"

namespace gridlock::hang {

struct Verdict {
  report::Finding finding;
  // The serial of the queued operation that would end the hang, or of the launch whose queued blocks would.
  std::optional<uint64_t> awaited;
};

// Names the cause of a proved hang, and explains it. The device is of no more use afterwards.
Verdict diagnose(device::Context& context, const engine::Engine::Pause& pause, std::span<const Crowd> crowds);

}  // namespace gridlock::hang
