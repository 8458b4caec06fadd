#pragma once

#include <atomic>
#include <chrono>
#include <variant>
#include <vector>

#include "engine/engine.h"
#include "hang/cycles.h"

namespace gridlock::hang {

// Tries to prove that no thread on any device will ever get past where it stands, unless the host steps in.
// Looking for long cycles may take `effort`. Returns where all the threads stand.
std::variant<std::vector<Wait>, Doubt> prove_stuck(const engine::Engine::Pause& pause, std::chrono::nanoseconds effort,
                                                   const std::atomic<bool>& interrupted);

}  // namespace gridlock::hang
