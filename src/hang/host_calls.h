// The host's side of a hang, in words.
#pragma once

#include "hang/experiments.h"

namespace gridlock::hang {

// A fact for each of the first few host threads that are blocked in CUDA.
std::vector<report::Fact> describe_blocked_calls(device::Context& context);

// The message's ending, a fact and the help for work that would release a wait, but is queued behind it.
void explain_held_work(report::Finding& finding, const Experiments::Reordering& held);

// A host thread that waits only because it runs a framework's operation itself might, on a GPU, have gone on to release
// the kernel. Then a wait for anything but blocks that cannot start is no verdict on the program.
void allow_for_host_operations(report::Finding& finding, device::Context& context);

}  // namespace gridlock::hang
