#pragma once

#include <filesystem>

#include "hang/watchdog.h"

namespace gridlock::recorder {

// From now until the process ends, logs its streams, blocks and waits for the timeline, in a new file in `folder`.
// With no folder it does nothing. Call it before any work is issued.
void start(device::Context& context, hang::Watchdog& watchdog, const std::filesystem::path& folder);

}  // namespace gridlock::recorder
