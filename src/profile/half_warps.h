// Compute capability 1.x serves each half of a warp by itself, by the rules in the programming guide of its time.
#pragma once

#include "profile/requests.h"

namespace gridlock::profile {

Traffic half_warp_traffic(const Access& access, uint32_t generation);
Wavefronts half_warp_wavefronts(const Access& access, Sharing sharing);

}  // namespace gridlock::profile
