// Reaches NVRTC and NVIDIA's shared runtime in the ways that Python's wheels do. Its argument is that runtime's path.
#include <dlfcn.h>

#include <cstdio>

extern "C" int nvrtcCompileProgram(const void* program, int count, const char* const* options);

int main(int /*count*/, char** arguments) {
  const char* const target = "-arch=sm_20";
  nvrtcCompileProgram("linked", 1, &target);
  void* compiler = dlopen("libnvrtc-stand-in.so", RTLD_NOW);
  reinterpret_cast<decltype(&nvrtcCompileProgram)>(dlsym(compiler, "nvrtcCompileProgram"))("found", 0, nullptr);

  int devices = 0;
  void* runtime = dlopen(arguments[1], RTLD_NOW);
  const int status = reinterpret_cast<int (*)(int*)>(dlsym(runtime, "cudaGetDeviceCount"))(&devices);
  std::printf("%d devices\n", devices);
  return status;
}
