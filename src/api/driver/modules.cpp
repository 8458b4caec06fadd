// Modules, which are libraries that belong to one context.
#include "api/common/modules.h"

#include "api/common/registry.h"

namespace gridlock::api {
namespace {

CUmodule module_handle(Call& call, device::Module& module) {
  return reinterpret_cast<CUmodule>(handle_of(call, module));
}

void load(Call& call, CUmodule* handle, std::string code, const JitOptions& options) {
  require(handle != nullptr);
  const device::TenantId owner = call.tenant();
  device::Module& module = load_module(call, std::move(code), options);
  module.owner = owner;
  module.enter(owner);
  *handle = module_handle(call, module);
}

// The handle of a kernel serves in every context.
CUfunction loaded(Call& call, device::Kernel& kernel) {
  kernel.load(kernel.module().owner.value_or(call.tenant()));
  return reinterpret_cast<CUfunction>(handle_of(kernel));
}

}  // namespace

extern "C" {

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return driver_call([&](Call& call) { load(call, module, contents_of(path), {}); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  return driver_call([&](Call& call) { load(call, module, copy_of_image(code), {}); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* code, unsigned count, CUjit_option* names, void** values) {
  return driver_call([&](Call& call) { load(call, module, copy_of_image(code), {count, names, values}); });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return fault_proof_driver_call([&](Call& call) {
    required(mode) = call.context.options().lazy_loading ? CU_MODULE_LAZY_LOADING : CU_MODULE_EAGER_LOADING;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return driver_call(
      [&](Call& call) { required(function) = loaded(call, module_at(call, module).kernel(required_text(name))); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return driver_call([&](Call& call) { required(function) = loaded(call, kernel_at(call, kernel)); });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return driver_call([&](Call& call) { required(module) = module_handle(call, module_at(call, library)); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return driver_call([&](Call& call) { required(module) = module_handle(call, kernel_at(call, function).module()); });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return driver_call([&](Call& call) { required(library) = handle_of(call, kernel_at(call, kernel).module()); });
}

}  // extern "C"
}  // namespace gridlock::api
