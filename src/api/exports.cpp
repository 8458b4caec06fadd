// Every export of NVIDIA's runtime that no other file defines. This file must not see their real declarations.
#include "api/exports.h"

extern "C" {

thread_local constinit bool gridlock_per_thread_stream = false;

// Weak, so that a definition elsewhere takes its place.
#define ENTRY_POINT(name)                                                       \
  __attribute__((weak, visibility("default"))) int name() {                     \
    return gridlock::api::unsupported_call(#name, __builtin_return_address(0)); \
  }

#define PER_THREAD "movq gridlock_per_thread_stream@gottpoff(%rip), %rax\nmovb $1, %fs:(%rax)\n"

// A jump leaves the arguments and the return address as they are, whatever the signature.
#define PER_THREAD_FORM(name, plain) \
  __attribute__((naked, visibility("default"))) void name() { asm(PER_THREAD "jmp " #plain "@PLT"); }

// CUDA 12's name for a function: a jump, under that library's version. A per-thread form sets the flag first.
#define CUDA12_FORM(name, target, first)                                                                \
  __attribute__((naked, visibility("default"))) void old_##name() { asm(first "jmp " #target "@PLT"); } \
  asm(".symver old_" #name ", " #name "@libcudart.so.12");

#include "api/exports.inc"

}  // extern "C"
