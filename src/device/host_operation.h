#pragma once

namespace gridlock::device {

// The name of the call in which the host does the work of a kernel that has no PTX. It must wait for its stream first,
// where on a GPU it would go on.
inline constexpr const char* kHostOperation = "a PyTorch operation";

}  // namespace gridlock::device
