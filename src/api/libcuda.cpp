// libcuda.so.1. Each function jumps to the one of that name in the runtime's library, so that both APIs share one
// state. The references are weak, since a program may be linked with this file and with NVIDIA's runtime.
#define VERSION(name, since, per_thread, symbol)                                                                    \
  extern "C" __attribute__((naked, visibility("default"))) void symbol() { asm("jmp in_runtime_" #symbol "@PLT"); } \
  asm(".weak in_runtime_" #symbol "\n.symver in_runtime_" #symbol ", " #symbol "@libcudart.so.13");

#include "api/driver_versions.inc"
