// Takes over the static runtimes and closed libraries in the process: those that it starts with, and those that it
// opens later.
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "api/toolkit.h"
#include "support/error.h"
#include "support/files.h"
#include "takeover/closed_libraries.h"
#include "takeover/linkage.h"
#include "takeover/takeover.h"

namespace gridlock::api {
namespace {

uint64_t objects_at_start = 0;

uint64_t objects_ever_loaded() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* result) {
        *static_cast<uint64_t*>(result) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

bool needs_takeover(const void* address) {
  Dl_info object{};
  if (dladdr(address, &object) == 0) return false;
  if (takeover::closed_library_at(object.dli_fname) != nullptr) return true;
  try {
    const MappedFile file(object.dli_fname);
    return takeover::linkage_of(binary::Elf(file.bytes())) == takeover::Linkage::kStatic;
  } catch (const InputError&) {
    return false;  // a file that is already gone
  }
}

__attribute__((constructor)) void take_over_at_start(int /*argc*/, char** /*argv*/, char** environment) {
  objects_at_start = objects_ever_loaded();
  takeover::take_over_static_runtimes(environment);
}

}  // namespace

// The C library's start-up code in every object calls this profiling hook, if it exists, before the object's
// constructors. By the time dlopen returns, those would have registered their kernels with NVIDIA's runtime.
GRIDLOCK_EXPORT void __gmon_start__() {
  if (objects_at_start == 0 || objects_ever_loaded() == objects_at_start) return;
  if (needs_takeover(__builtin_return_address(0))) takeover::take_over_static_runtimes(environ);
}

}  // namespace gridlock::api
