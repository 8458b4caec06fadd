// Stands for libnvrtc, which the build does not need. It prints its options.
#include <cstdio>

extern "C" int nvrtcCompileProgram(void* program, int count, const char* const* options) {
  std::printf("%s:", static_cast<const char*>(program));
  for (int index = 0; index < count; ++index) std::printf(" %s", options[index]);
  std::puts(".");
  return 0;
}
