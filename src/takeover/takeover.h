#pragma once

namespace gridlock::takeover {

// Redirects the public entry points of each static CUDA runtime in this process to the functions of the same name that
// this library exports. Call it from a constructor of the preloaded library, linked with `-z initfirst`: it needs no
// other initialisation, not even the C library's, and never throws. Calling it again, after a dlopen, is harmless.
//
// An entry point that the library does not export keeps NVIDIA's code, so export them all.
//
// `environment` is the constructor's third argument, after argc and argv. It leads to the supervisor, which is told if
// the executable cannot be taken over; the process then ends.
void take_over_static_runtimes(char** environment) noexcept;

}  // namespace gridlock::takeover
