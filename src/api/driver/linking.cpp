// The linker. Its result is not machine code but the PTX of its inputs, which gridlock links when it loads them.
#include <ar.h>

#include "api/common/modules.h"
#include "binary/device_code.h"

namespace gridlock::api {

struct Link {
  JitOptions options;
  LinkedText result;
};

namespace {

// gridlock has the device runtime's functions itself.
bool is_device_runtime(std::string_view archive) {
  return archive.find("cuda_device_runtime") != std::string_view::npos;
}

std::vector<binary::Image> images_in(std::string_view input) {
  try {
    return binary::images_in(input);
  } catch (const InputError&) {
    throw device::Refused(Refusal::kInvalidImage);
  }
}

void add(Call& call, Link& link, CUjitInputType type, std::string_view input, const JitOptions& options) {
  require(type < CU_JIT_NUM_INPUT_TYPES && !input.empty());
  if (type == CU_JIT_INPUT_NVVM) throw Unsupported("cuLinkAddData cannot take LTO IR here; link it with nvJitLink");
  if (input.starts_with(ARMAG)) {
    if (is_device_runtime(input)) return;
    throw Unsupported("linking an archive is not implemented; add its objects one by one");
  }
  for (binary::Image& image : images_in(input)) {
    binary::DeviceCode code(std::move(image), {.sm = call.context.gpu().arch.cc.number()});
    for (const auto& ptx : code.ptx().modules)
      link.result.add(*ptx, options.for_ptxas.empty() ? link.options : options);
  }
}

}  // namespace

extern "C" {

CUresult cuLinkCreate_v2(unsigned count, CUjit_option* names, void** values, CUlinkState* link) {
  return driver_call([&](Call& call) {
    required(link) = call.runtime.links.add(std::make_shared<Link>(JitOptions(count, names, values)));
  });
}

CUresult cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void* input, size_t bytes, const char* /*name*/,
                          unsigned count, CUjit_option* names, void** values) {
  return driver_call([&](Call& call) {
    add(call, *call.runtime.links.at(link), type, {&required(static_cast<const char*>(input)), bytes},
        {count, names, values});
  });
}

CUresult cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char* path, unsigned count, CUjit_option* names,
                          void** values) {
  return driver_call(
      [&](Call& call) { add(call, *call.runtime.links.at(link), type, contents_of(path), {count, names, values}); });
}

CUresult cuLinkComplete(CUlinkState link, void** code, size_t* bytes) {
  return driver_call([&](Call& call) {
    std::string& text = call.runtime.links.at(link)->result.text();
    required(code) = text.data();
    store_if_wanted(bytes, text.size() + 1);
  });
}

CUresult cuLinkDestroy(CUlinkState link) {
  return fault_proof_driver_call([&](Call& call) { call.runtime.links.remove(link); });
}

}  // extern "C"
}  // namespace gridlock::api
