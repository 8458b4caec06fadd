// How programs find the driver's functions.
#include "api/driver/lookup.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "api/call.h"
#include "api/exports.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

std::string object_at(const void* address) {
  Dl_info object{};
  return dladdr(address, &object) != 0 ? std::filesystem::path(object.dli_fname).filename().string() : "the program";
}

// These ask only for the driver's cache of compiled code, and do without it.
bool is_compiler(std::string_view object) {
  return object.starts_with("libnvrtc") || object.starts_with("libnvJitLink");
}

}  // namespace

CUresult find_driver_function(const char* name, void** function, int version, bool per_thread,
                              CUdriverProcAddressQueryResult* result) {
  if (name == nullptr || function == nullptr || version > CUDA_VERSION) return CUDA_ERROR_INVALID_VALUE;
  const std::span<const DriverFunction> versions = versions_of(name);
  *function = nullptr;
  for (const DriverFunction& form : versions) {
    if (form.since <= version && (per_thread || !form.per_thread)) *function = form.address;
  }
  const auto lack =
      versions.empty() ? CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  store_if_wanted(result, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : lack);
  return CUDA_SUCCESS;
}

extern "C" {

CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* result) {
  if (flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) return CUDA_ERROR_INVALID_VALUE;
  return find_driver_function(name, function, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, result);
}

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult status = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return status == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : status;
}

CUresult cuGetExportTable(const void** table, const CUuuid* /*which*/) {
  store_if_wanted(table, nullptr);
  const std::string caller = object_at(__builtin_return_address(0));
  if (is_compiler(caller)) return CUDA_ERROR_NOT_SUPPORTED;
  return refuse_driver_call(
      fmt::format("{} needs the private interface of NVIDIA's driver (cuGetExportTable). gridlock has the public "
                  "driver and runtime "
                  "APIs, and cuBLAS's matrix products; link those libraries as shared ones, or do not strip the file",
                  caller));
}

}  // extern "C"
}  // namespace gridlock::api
