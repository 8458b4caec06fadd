#include "api/common/memory.h"

#include "api/host_access.h"
#include "device/allocation.h"
#include "device/capture.h"
#include "gpu/attributes.h"
#include "support/numbers.h"

namespace gridlock::api {
namespace {

using memory::Kind;

constexpr size_t kPitchUnit = 512;

void forbid_during_capture(Call& call) {
  call.context.captures().forbid_unsafe(static_cast<device::CaptureMode>(call.thread.capture_mode));
}

}  // namespace

uint64_t allocate(Call& call, Kind kind, size_t bytes, unsigned flags) {
  forbid_during_capture(call);
  wrap_fault_handler();
  return device::allocate(call.context, call.tenant(), kind, bytes, flags);
}

uint64_t allocate_managed(Call& call, size_t bytes, unsigned flags) {
  require(*gpu::attribute(call.context.gpu(), cudaDevAttrManagedMemory) != 0, Refusal::kNotOnThisGpu);
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  return allocate(call, Kind::kManaged, bytes);
}

Rows allocate_rows(Call& call, size_t width, size_t height, size_t depth) {
  const size_t pitch = round_up(width, kPitchUnit);
  size_t bytes = 0;
  require(
      pitch >= width && !__builtin_mul_overflow(pitch, height, &bytes) && !__builtin_mul_overflow(bytes, depth, &bytes),
      Refusal::kOutOfMemory);
  return {allocate(call, Kind::kDevice, bytes), pitch};
}

void release(Call& call, void* pointer, std::initializer_list<Kind> kinds) {
  if (pointer != nullptr) forbid_during_capture(call);
  device::release(call.context, to_address(pointer), kinds);
}

}  // namespace gridlock::api
