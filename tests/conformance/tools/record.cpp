// Runs every form on the first GPU, and prints the full recording. README.md in the folder above tells the steps.
#include <cuda.h>

#include <array>
#include <iostream>
#include <stdexcept>

#include "conformance/suite/forms.h"
#include "conformance/suite/recording.h"

namespace gridlock::conformance {
namespace {

void check(CUresult result, const std::string& detail = "") {
  if (result == CUDA_SUCCESS) return;
  const char* name = "an unknown error";
  cuGetErrorName(result, &name);
  throw std::runtime_error(std::string(name) + " " + detail);
}

void open_first_gpu() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
}

std::vector<std::byte> run(const Kernel& kernel) {
  const std::string which = "in the kernel that starts with " + kernel.forms[0];
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(cuModuleLoadData(&module, kernel.ptx.c_str()), which);
  check(cuModuleGetFunction(&function, module, "run"));
  CUdeviceptr inputs = 0;
  CUdeviceptr outputs = 0;
  check(cuMemAlloc(&inputs, kernel.inputs.size()));
  check(cuMemAlloc(&outputs, kernel.output_bytes));
  check(cuMemcpyHtoD(inputs, kernel.inputs.data(), kernel.inputs.size()));
  std::array<void*, 2> parameters = {&inputs, &outputs};
  const unsigned blocks = kernel.cases / kBlockThreads;
  check(cuLaunchKernel(function, blocks, 1, 1, kBlockThreads, 1, 1, 0, nullptr, parameters.data(), nullptr), which);
  std::vector<std::byte> bytes(kernel.output_bytes);
  check(cuMemcpyDtoH(bytes.data(), outputs, bytes.size()), which);
  check(cuMemFree(inputs));
  check(cuMemFree(outputs));
  check(cuModuleUnload(module));
  return bytes;
}

void record(const std::filesystem::path& folder) {
  open_first_gpu();
  for (const auto& forms : group_forms(read_forms(folder))) {
    const Kernel kernel = make_kernel(forms);
    const std::vector<Results> results = kernel.results(run(kernel));
    for (size_t i = 0; i < forms.size(); ++i) std::cout << Recorded{.form = forms[i], .results = results[i]};
  }
}

}  // namespace
}  // namespace gridlock::conformance

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: conformance_record FOLDER_OF_FORMS > FULL_RECORDING");
  gridlock::conformance::record(arguments[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
