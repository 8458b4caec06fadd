// Line information makes each of NVIDIA's compilers keep the PTX beside the machine code, which it does not change.
#pragma once

#include <string>
#include <vector>

namespace gridlock::takeover {

using Options = std::vector<std::string>;

// For NVRTC, nvJitLink or ptxas.
Options keeping_ptx(Options options);

// A GPU that is older than the compiler's oldest target gets code for that one, and lends only its limits.
Options with_target_at_least(Options options, unsigned oldest_sm);

}  // namespace gridlock::takeover
