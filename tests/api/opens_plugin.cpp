// Opens a library as Python opens an extension module, and knows nothing of CUDA itself.
#include <dlfcn.h>

#include <cstdio>

int main(int /*argc*/, char** argv) {
  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) return 1;
  std::printf("the plugin says %d\n", reinterpret_cast<int (*)()>(dlsym(plugin, "answer"))());
}
