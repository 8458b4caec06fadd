#pragma once

namespace gridlock::takeover {

// Takes over what has been loaded since the last call. The public entry points of each CUDA runtime, static or shared,
// and of each closed library jump to the functions of the same name that this library exports; NVRTC and nvJitLink keep
// their PTX. Call it from a constructor of the preloaded library, linked with `-z initfirst`, and then before the
// constructors of each object that is opened later: the loader's lock keeps the calls apart. It needs no other
// initialisation, not even the C library's, and never throws.
//
// An entry point of the runtime that the library does not export keeps NVIDIA's code, so export them all.
//
// `environment` is the constructor's third argument, after argc and argv. It leads to the supervisor, which is told if
// the executable cannot be taken over; the process then ends.
void take_over_new_objects(char** environment) noexcept;

}  // namespace gridlock::takeover
