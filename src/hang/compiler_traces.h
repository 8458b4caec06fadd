#pragma once

#include "hang/wait.h"
#include "report/finding.h"

namespace gridlock::hang {

// Says what the CUDA compiler did to an endless loop that its author would not expect: a load moved out of it, or a
// shared array removed.
void explain_compiled_loop(report::Finding& finding, const Wait& wait);

}  // namespace gridlock::hang
