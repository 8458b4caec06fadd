// Takes over NVIDIA's code in the process: what it starts with, and what it opens later.
#include <unistd.h>

#include "api/toolkit.h"
#include "takeover/compilers.h"
#include "takeover/takeover.h"

namespace gridlock::api {
namespace {

bool has_started = false;

__attribute__((constructor)) void take_over_at_start(int count, char** arguments, char** environment) {
  takeover::restart_if_assembler({arguments, arguments + count}, environment);
  takeover::take_over_new_objects(environment);
  has_started = true;
}

}  // namespace

// The C library's start-up code in every object calls this profiling hook, if it exists, before the object's
// constructors. By the time dlopen returns, those would have registered their kernels with NVIDIA's runtime.
GRIDLOCK_EXPORT void __gmon_start__() {
  if (has_started) takeover::take_over_new_objects(environ);
}

}  // namespace gridlock::api
