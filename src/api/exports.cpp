// Every export of NVIDIA's runtime and driver that no other file defines. This file must not see their real
// declarations.
#include "api/exports.h"

#include <algorithm>
#include <cstring>

extern "C" {

thread_local constinit bool gridlock_per_thread_stream = false;
thread_local constinit const char* gridlock_driver_name = nullptr;

// Weak, so that a definition elsewhere takes its place.
#define LACKING(name, refuse)                                         \
  __attribute__((weak, visibility("default"))) int name() {           \
    return gridlock::api::refuse(#name, __builtin_return_address(0)); \
  }
#define ENTRY_POINT(name) LACKING(name, unsupported_call)
#define DRIVER_ENTRY_POINT(name) LACKING(name, unsupported_driver_call)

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

namespace gridlock::api {

std::span<const DriverFunction> versions_of(std::string_view name) {
#define VERSION(name, since, per_thread, symbol) {#name, since, per_thread, reinterpret_cast<void*>(symbol)},
  static const DriverFunction kFunctions[] = {
#include "api/driver_versions.inc"
  };
  return std::ranges::equal_range(kFunctions, name, {}, &DriverFunction::name);
}

const char* without_version(const char* symbol) {
  const char* suffix = std::strchr(symbol, '_');
  if (suffix == nullptr) return symbol;
  const std::span<const DriverFunction> versions = versions_of({symbol, suffix});
  return versions.empty() ? symbol : versions.front().name.data();
}

}  // namespace gridlock::api
