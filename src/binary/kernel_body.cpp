#include "binary/kernel_body.h"

#include "ptx/emptiness.h"

namespace gridlock::binary {
namespace {

// Two instances of a library's kernel template that take the same launch and compute the same, by how their symbols
// start. Add a row only from the library's source.
struct Twins {
  std::string_view stub;
  std::string_view whole;
};

constexpr Twins kTwins[] = {
    // PyTorch's ATen/native/cuda/CUDALoops.cuh: the number is only the width of a thread's loads and stores. The wide
    // form is built for 9.0 and 10.x alone, and the PTX is for 12.0.
    {"_ZN2at6native29vectorized_elementwise_kernelILi8E", "_ZN2at6native29vectorized_elementwise_kernelILi4E"},
};

const ptx::Function* twin_of(const ptx::Program& program, const ptx::Function& kernel) {
  for (const Twins& twins : kTwins) {
    if (!kernel.name.starts_with(twins.stub)) continue;
    const ptx::Function* twin =
        program.find_kernel(std::string(twins.whole).append(kernel.name.substr(twins.stub.size())));
    if (twin != nullptr && twin->parameter_bytes == kernel.parameter_bytes &&
        stub_of(program, *twin) == ptx::Stub::kNone)
      return twin;
  }
  return nullptr;
}

}  // namespace

const ptx::Function* body_of(DeviceCode& code, const ptx::Program& program, const ptx::Function& kernel) {
  const ptx::Stub stub = stub_of(program, kernel);
  if (stub == ptx::Stub::kNone) return &kernel;
  if (const ptx::Function* twin = twin_of(program, kernel)) return twin;
  code.require_stub_in_machine_code(kernel.name, stub == ptx::Stub::kComplains);
  return &kernel;
}

}  // namespace gridlock::binary
