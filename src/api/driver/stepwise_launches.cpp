// The oldest way to launch, in which a kernel keeps its block's shape and its parameters from call to call.
#include <algorithm>
#include <functional>
#include <map>
#include <mutex>

#include "api/common/launch.h"
#include "api/common/registry.h"

namespace gridlock::api {
namespace {

struct Prepared {
  dim3 block;
  unsigned shared_bytes = 0;
  std::vector<std::byte> parameters;
};

// Returns the result of the change.
Prepared prepare(Call& call, CUfunction function, const std::function<void(Prepared&)>& change) {
  static std::mutex mutex;
  static auto& kernels = *new std::map<const device::Kernel*, Prepared>;
  const device::Kernel& kernel = kernel_at(call, function);
  const std::lock_guard guard(mutex);
  Prepared& prepared = kernels[&kernel];
  prepared.parameters.resize(kernel.function().parameter_bytes);
  change(prepared);
  return prepared;
}

void set_parameter(Call& call, CUfunction function, size_t offset, const void* value, size_t bytes) {
  prepare(call, function, [&](Prepared& prepared) {
    const size_t room = prepared.parameters.size();
    require(value != nullptr && offset <= room && bytes <= room - offset);
    std::copy_n(static_cast<const std::byte*>(value), bytes, prepared.parameters.data() + offset);
  });
}

void launch_prepared(Call& call, CUfunction function, unsigned width, unsigned height, CUstream stream) {
  Prepared prepared = prepare(call, function, [](Prepared&) {});
  size_t bytes = prepared.parameters.size();
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, prepared.parameters.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  launch(call, {{width, height, 1}, prepared.block, prepared.shared_bytes, stream}, function, nullptr, extra);
}

}  // namespace

extern "C" {

CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  return driver_call(
      [&](Call& call) { prepare(call, function, [&](Prepared& prepared) { prepared.block = dim3(x, y, z); }); });
}

CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  return driver_call(
      [&](Call& call) { prepare(call, function, [&](Prepared& prepared) { prepared.shared_bytes = bytes; }); });
}

// The kernel's PTX says how long its parameters are.
CUresult cuParamSetSize(CUfunction function, unsigned /*bytes*/) {
  return driver_call([&](Call& call) { kernel_at(call, function); });
}

CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return driver_call([&](Call& call) { set_parameter(call, function, offset, &value, sizeof value); });
}

CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return driver_call([&](Call& call) { set_parameter(call, function, offset, &value, sizeof value); });
}

CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes) {
  return driver_call([&](Call& call) { set_parameter(call, function, offset, value, bytes); });
}

CUresult cuLaunch(CUfunction function) {
  return driver_call([&](Call& call) { launch_prepared(call, function, 1, 1, nullptr); });
}

CUresult cuLaunchGrid(CUfunction function, int width, int height) {
  return driver_call([&](Call& call) { launch_prepared(call, function, width, height, nullptr); });
}

CUresult cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream) {
  return driver_call([&](Call& call) { launch_prepared(call, function, width, height, stream); });
}

}  // extern "C"
}  // namespace gridlock::api
