#pragma once

#include "binary/device_code.h"
#include "ptx/program.h"

namespace gridlock::binary {

// The PTX that does what the GPU's machine code for `kernel` would. That is the kernel's own, unless the PTX is for
// another architecture and has only a stub. Throws Unsupported if there is then nothing to run in its place.
const ptx::Function* body_of(DeviceCode& code, const ptx::Program& program, const ptx::Function& kernel);

}  // namespace gridlock::binary
