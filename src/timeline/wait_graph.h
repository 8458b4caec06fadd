#pragma once

#include "timeline/history.h"
#include "timeline/rows.h"

namespace gridlock::timeline {

// Empty if nothing was waiting at the end. A wait for memory gets an arrow only if a hang was proved.
WaitGraph graph_of_waits(const History& history, Rows& rows);

}  // namespace gridlock::timeline
