#pragma once

#include "ptx/program.h"

namespace gridlock::ptx {

// Whether the kernel only returns, as one does whose source is all under an #if for another architecture.
bool does_nothing(const Program& program, const Function& kernel);

}  // namespace gridlock::ptx
