// Device code that the program loads itself.
#include <elf.h>

#include <algorithm>
#include <cstring>

#include "api/registry.h"
#include "device/module.h"
#include "support/files.h"

namespace gridlock::api {
namespace {

constexpr std::string_view kFatbinMagic = "\x50\xED\x55\xBA";

// Only an image itself says how long it is.
binary::Fatbin fatbin_at(const void* code) {
  const auto* bytes = static_cast<const char*>(code);
  const std::string_view magic(bytes, strnlen(bytes, SELFMAG));
  if (magic == kFatbinMagic) return binary::read_fatbin_at(code);
  if (magic != ELFMAG) return binary::wrap_in_fatbin(bytes);
  const auto& header = *static_cast<const Elf64_Ehdr*>(code);
  return binary::wrap_in_fatbin({bytes, std::max(header.e_shoff + header.e_shnum * header.e_shentsize,
                                                 header.e_phoff + header.e_phnum * header.e_phentsize)});
}

cudaLibrary_t load(Call& call, const void* code) {
  device::Module& module = call.context.load({.fatbin = fatbin_at(code)});
  module.read_now();  // the program may free its image once this returns
  return call.runtime.libraries.add({std::shared_ptr<void>(), &module});  // the context owns it
}

std::string_view required_text(const char* text) { return &required(text); }

void store_variable(Call& call, void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  const device::Range variable = call.runtime.libraries.at(library)->variable(required_text(name), call.device());
  store_if_wanted(pointer, to_pointer(variable.address));
  store_if_wanted(bytes, variable.bytes);
}

}  // namespace

extern "C" {

// The options are for NVIDIA's compiler and loader.
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned) {
  return runtime_call([&](Call& call) {
    require(code != nullptr);
    required(library) = load(call, code);
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*, void**, unsigned,
                                    cudaLibraryOption*, void**, unsigned) {
  return runtime_call([&](Call& call) {
    const std::optional<std::string> code = try_read_file(required_text(path));
    require(code.has_value(), Refusal::kFileNotFound);
    required(library) = load(call, code->c_str());
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return runtime_call([&](Call& call) { call.runtime.libraries.remove(library); });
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
