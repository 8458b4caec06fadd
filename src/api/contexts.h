#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "api/handles.h"
#include "api/toolkit.h"
#include "device/context.h"

namespace gridlock::api {

// What a CUcontext or a CUgreenCtx names. A green context is a primary one's tenant on some of the SMs.
struct CudaContext {
  enum class Kind : uint8_t { kPrimary, kCreated, kGreen };

  Kind kind = Kind::kPrimary;
  unsigned device = 0;
  device::TenantId tenant = 0;
  engine::Partition partition;
  device::StreamRef legacy_stream;
  CUcontext handle = nullptr;
  uint64_t id = 0;
  std::atomic<bool> active = true;  // a thread may still have it current when it is not

  [[nodiscard]] const gpu::Gpu& gpu(const device::Context& core) const { return partition ? *partition : core.gpu(); }

  // Of a primary context. Guarded by Contexts.
  unsigned retains = 0;
  bool is_retained_by_runtime = false;
};
using ContextRef = std::shared_ptr<CudaContext>;

// The program's contexts. A primary one keeps its handle for good, and is active from a retain to a reset.
class Contexts : public Handles<CUcontext, CudaContext, device::Refusal::kNoContext> {
 public:
  explicit Contexts(device::Context& core);

  [[nodiscard]] const ContextRef& primary(unsigned device) const { return primaries_[device]; }
  [[nodiscard]] ContextRef of(const device::Stream& stream) const;
  [[nodiscard]] ContextRef of(device::TenantId tenant) const;

  void retain(CudaContext& primary);
  // The runtime holds one reference, however often it asks.
  void retain_for_runtime(CudaContext& primary);
  // True if that was the last reference.
  [[nodiscard]] bool release(CudaContext& primary);

  [[nodiscard]] ContextRef create(unsigned device);
  [[nodiscard]] ContextRef create_green(unsigned device, engine::Partition partition);

 private:
  void activate(CudaContext& primary);
  ContextRef add_context(CudaContext::Kind kind, device::TenantId tenant, device::StreamRef legacy_stream);

  device::Context& core_;
  std::atomic<uint64_t> created_ = 0;
  std::mutex retains_mutex_;
  std::vector<ContextRef> primaries_;
};

}  // namespace gridlock::api
