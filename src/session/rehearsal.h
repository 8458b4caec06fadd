#pragma once

#include <optional>

#include "schedule/focus.h"
#include "session/settings.h"

namespace gridlock::session {

// The focus that the settings ask for, if any. When it is reached, each of their rehearsals runs in a fork of this
// process, and the journal is told how it ended.
std::optional<schedule::Focus> focus_of(const Settings& settings);

}  // namespace gridlock::session
