// Device code that the program loads itself.
#include <algorithm>

#include "api/common/modules.h"
#include "api/common/registry.h"

namespace gridlock::api {
namespace {

void store_variable(Call& call, void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  device::Module& module = module_at(call, library);
  const device::TenantId tenant = module.owner.value_or(call.tenant());
  module.enter(tenant);
  const device::Range variable = module.variable(required_text(name), tenant);
  store_if_wanted(pointer, to_pointer(variable.address));
  store_if_wanted(bytes, variable.bytes);
}

}  // namespace

extern "C" {

// The last options are hints for NVIDIA's loader.
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* names, void** values,
                                unsigned count, cudaLibraryOption*, void**, unsigned) {
  return runtime_call([&](Call& call) {
    required(library) = handle_of(call, load_module(call, copy_of_image(code), {count, names, values}));
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* names, void** values,
                                    unsigned count, cudaLibraryOption*, void**, unsigned) {
  return runtime_call([&](Call& call) {
    required(library) = handle_of(call, load_module(call, contents_of(path), {count, names, values}));
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return runtime_call([&](Call& call) { call.runtime.libraries.remove(library)->leave(); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return runtime_call([&](Call& call) {
    required(kernel) = handle_of(call.runtime.libraries.at(library)->kernel(required_text(name)));
  });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return runtime_call(
      [&](Call& call) { required(count) = call.runtime.libraries.at(library)->kernel_symbols().size(); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room, cudaLibrary_t library) {
  return runtime_call([&](Call& call) {
    require(kernels != nullptr);
    device::Module& module = *call.runtime.libraries.at(library);
    const std::vector<std::string_view> symbols = module.kernel_symbols();
    for (size_t i = 0; i < std::min<size_t>(room, symbols.size()); ++i)
      kernels[i] = handle_of(module.kernel(symbols[i]));
  });
}

cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  return runtime_call([&](Call& call) { store_variable(call, pointer, bytes, library, name); });
}

cudaError_t cudaLibraryGetManaged(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  return runtime_call([&](Call& call) { store_variable(call, pointer, bytes, library, name); });
}

}  // extern "C"
}  // namespace gridlock::api
