#include "api/call.h"

#include <utility>

#include "api/call_site.h"
#include "api/errors.h"
#include "api/exports.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

Runtime& runtime_for(Api api) {
  require(api == Api::kRuntime || Runtime::exists(), Refusal::kNotInitialised);
  return Runtime::instance();
}

// The driver's codes are returned in the runtime's type.
cudaError_t run(Api api, Body body, const char* name, const void* site) noexcept {
  const bool per_thread_stream = std::exchange(gridlock_per_thread_stream, false);
  if (const char* forwarded = std::exchange(gridlock_driver_name, nullptr)) {
    api = Api::kDriver;
    name = forwarded;
  }
  try {
    device::current_call() = {api == Api::kDriver ? without_version(name) : name, site};
    Call call(api, per_thread_stream);
    body(call);
    return cudaSuccess;
  } catch (...) {  // nothing may escape into the user's program, not even std::bad_alloc
    const cudaError_t error = to_runtime_error(std::current_exception());
    return api == Api::kDriver ? static_cast<cudaError_t>(to_driver_error(error)) : remember(error);
  }
}

cudaError_t run_unless_faulted(Api api, Body body, const char* name, const void* site) noexcept {
  const auto checked = [&](Call& call) {
    device::current_call().site = users_call_site(site);
    // Many of the driver's calls need no context.
    const auto& contexts = call.thread.contexts;
    if (call.api == Api::kRuntime || (!contexts.empty() && contexts.back()->active))
      call.context.tenant(call.tenant()).throw_if_faulted();
    body(call);
  };
  return run(api, checked, name, site);
}

}  // namespace

Call::Call(Api called, bool per_thread)
    : api(called),
      per_thread_stream(per_thread),
      runtime(runtime_for(called)),
      context(runtime.context),
      thread(this_thread()) {
  require(context.options().devices > 0, Refusal::kNoDevice);
  require(!device::CallbackThread::is_current(), Refusal::kNotPermitted);
  if (!std::exchange(thread.known_to_context, true)) {
    const engine::Lock lock = context.lock();
    context.host_threads().note_caller();
  }
  context.engine().host_enters();
}

Call::~Call() { context.engine().host_leaves(); }

const ContextRef& Call::current() const {
  const bool had_none = thread.contexts.empty();
  require(!had_none || api == Api::kRuntime, Refusal::kNoContext);
  if (had_none) thread.make_current(runtime.contexts.primary(thread.device));
  const ContextRef& top = thread.contexts.back();
  if (had_none || !top->active) {
    require(api == Api::kRuntime && top->kind == CudaContext::Kind::kPrimary, Refusal::kContextDestroyed);
    runtime.contexts.retain_for_runtime(*top);
  }
  return top;
}

// Asking the runtime activates no context.
unsigned Call::device() const {
  require(api == Api::kRuntime || !thread.contexts.empty(), Refusal::kNoContext);
  return thread.contexts.empty() ? thread.device : thread.contexts.back()->device;
}

unsigned Call::device(int number) const {
  require(number >= 0 && static_cast<unsigned>(number) < context.options().devices, Refusal::kInvalidDevice);
  return number;
}

device::StreamRef Call::stream(cudaStream_t handle) const {
  if (handle == nullptr) handle = per_thread_stream ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamLegacy) return current()->legacy_stream;
  if (handle != cudaStreamPerThread) return runtime.streams.at(handle);
  device::StreamRef& own = thread.own_streams[current()];
  if (!own) own = create_stream(*current(), device::Stream::Kind::kBlocking);
  return own;
}

device::StreamRef Call::create_stream(const CudaContext& owner, device::Stream::Kind kind, int priority) const {
  device::StreamRef stream = context.create_stream(owner.tenant, kind, priority);
  stream->partition = owner.partition;
  return stream;
}

cudaError_t fault_proof_call(Body body, const char* name, const void* site) noexcept {
  return run(Api::kRuntime, body, name, site);
}

cudaError_t runtime_call(Body body, const char* name, const void* site) noexcept {
  return run_unless_faulted(Api::kRuntime, body, name, site);
}

CUresult fault_proof_driver_call(Body body, const char* name, const void* site) noexcept {
  return static_cast<CUresult>(run(Api::kDriver, body, name, site));
}

CUresult driver_call(Body body, const char* name, const void* site) noexcept {
  return static_cast<CUresult>(run_unless_faulted(Api::kDriver, body, name, site));
}

CUresult refuse_driver_call(const std::string& lack, const char* name, const void* site) {
  gridlock_per_thread_stream = false;
  device::current_call() = {without_version(name), site};
  return to_driver_error(to_runtime_error(std::make_exception_ptr(Unsupported(lack))));
}

int unsupported_driver_call(const char* name, const void* site) {
  return refuse_driver_call(std::string(name) + " is not implemented", name, site);
}

int unsupported_call(const char* name, const void* site) {
  return fault_proof_call([&](Call&) { throw Unsupported(std::string(name) + " is not implemented"); }, name, site);
}

}  // namespace gridlock::api
