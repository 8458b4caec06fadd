#include "api/call.h"

#include <utility>

#include "api/call_site.h"
#include "api/errors.h"
#include "api/exports.h"
#include "support/error.h"

namespace gridlock::api {

Call::Call(bool per_thread_stream)
    : runtime(Runtime::instance()),
      context(runtime.context),
      thread(this_thread()),
      per_thread_stream_(per_thread_stream) {
  require(context.options().devices > 0, Refusal::kNoDevice);
  require(!device::CallbackThread::is_current(), Refusal::kNotPermitted);
  if (!std::exchange(thread.known_to_context, true)) {
    const engine::Lock lock = context.lock();
    context.host_threads().note_caller();
  }
  context.engine().host_enters();
}

Call::~Call() { context.engine().host_leaves(); }

unsigned Call::device(int number) const {
  require(number >= 0 && static_cast<unsigned>(number) < context.options().devices, Refusal::kInvalidDevice);
  return number;
}

device::StreamRef Call::stream(cudaStream_t handle) const {
  if (handle == nullptr) handle = per_thread_stream_ ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamLegacy) return context.device(device()).legacy_stream;
  if (handle != cudaStreamPerThread) return runtime.streams.at(handle);
  device::StreamRef& own = thread.own_streams[device()];
  if (!own) own = context.create_stream(device(), device::Stream::Kind::kBlocking);
  return own;
}

cudaError_t fault_proof_call(Body body, const char* name, const void* site) noexcept {
  const bool per_thread_stream = std::exchange(gridlock_per_thread_stream, false);
  try {
    device::current_call() = {name, site};
    Call call(per_thread_stream);
    body(call);
    return cudaSuccess;
  } catch (...) {  // nothing may escape into the user's program, not even std::bad_alloc
    return remember(to_runtime_error(std::current_exception()));
  }
}

cudaError_t runtime_call(Body body, const char* name, const void* site) noexcept {
  return fault_proof_call(
      [&](Call& call) {
        device::current_call().site = users_call_site(site);
        call.context.device(call.device()).throw_if_faulted();
        body(call);
      },
      name, site);
}

int unsupported_call(const char* name, const void* site) {
  return fault_proof_call([&](Call&) { throw Unsupported(std::string(name) + " is not implemented"); }, name, site);
}

}  // namespace gridlock::api
