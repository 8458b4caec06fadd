// What every entry point is made of.
#pragma once

#include <concepts>
#include <thread>

#include "api/runtime.h"
#include "api/thread_state.h"
#include "api/toolkit.h"

namespace gridlock::api {

using device::Refusal;
using device::require;

enum class Api : uint8_t { kRuntime, kDriver };

// One call by the program, as its body sees it.
class Call {
 public:
  Call(Api called, bool per_thread);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  const Api api;
  const bool per_thread_stream;
  Runtime& runtime;
  device::Context& context;
  ThreadState& thread;

  // The thread's context. Without one the runtime takes a primary context, and the driver refuses.
  [[nodiscard]] const ContextRef& current() const;
  [[nodiscard]] device::TenantId tenant() const { return current()->tenant; }
  [[nodiscard]] unsigned device() const;
  // Refuses a number that no device has.
  [[nodiscard]] unsigned device(int number) const;
  // Knows the default streams too.
  [[nodiscard]] device::StreamRef stream(cudaStream_t handle) const;
  [[nodiscard]] device::StreamRef create_stream(const CudaContext& owner, device::Stream::Kind kind,
                                                int priority = 0) const;
};

// A lambda, by reference, so that the code around it exists once.
class Body {
 public:
  template <std::invocable<Call&> Lambda>
  Body(const Lambda& lambda)
      : lambda_(&lambda),
        invoke_([](const void* erased, Call& call) { (*static_cast<const Lambda*>(erased))(call); }) {}

  void operator()(Call& call) const { invoke_(lambda_, call); }

 private:
  const void* lambda_;
  void (*invoke_)(const void*, Call&);
};

// Runs `body`, and turns its failure into an error code. Fails at once if the current context has faulted.
// Call it from the exported function itself, whose name and caller the defaults then give.
cudaError_t runtime_call(Body body, const char* name = __builtin_FUNCTION(),
                         const void* site = __builtin_return_address(0)) noexcept;
// The same for the calls that still work after a fault.
cudaError_t fault_proof_call(Body body, const char* name = __builtin_FUNCTION(),
                             const void* site = __builtin_return_address(0)) noexcept;

// The same two for the driver's own entry points.
CUresult driver_call(Body body, const char* name = __builtin_FUNCTION(),
                     const void* site = __builtin_return_address(0)) noexcept;
CUresult fault_proof_driver_call(Body body, const char* name = __builtin_FUNCTION(),
                                 const void* site = __builtin_return_address(0)) noexcept;

// Journals what gridlock lacks as `unsupported`, whether or not the program has initialised the driver.
CUresult refuse_driver_call(const std::string& lack, const char* name = __builtin_FUNCTION(),
                            const void* site = __builtin_return_address(0));

// As runtime_call, for a question, whose "no" is cudaErrorNotReady. Programs ask these in tight loops.
cudaError_t polling_call(std::predicate<Call&> auto is_ready, const char* name = __builtin_FUNCTION(),
                         const void* site = __builtin_return_address(0)) noexcept {
  bool ready = false;
  const cudaError_t status = runtime_call([&](Call& call) { ready = is_ready(call); }, name, site);
  if (status != cudaSuccess || ready) return status;
  std::this_thread::yield();  // the work may need this core
  return cudaErrorNotReady;
}

template <class T>
T& required(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// For a result that the program may decline.
template <class T>
void store_if_wanted(T* pointer, std::type_identity_t<T> value) {
  if (pointer != nullptr) *pointer = value;
}

inline void require_flags(unsigned long long flags, unsigned long long allowed) { require((flags & ~allowed) == 0); }

inline std::string_view required_text(const char* text) { return &required(text); }

inline uint64_t to_address(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
inline void* to_pointer(uint64_t address) { return reinterpret_cast<void*>(address); }
inline Dim3 to_dim3(dim3 size) { return {size.x, size.y, size.z}; }

}  // namespace gridlock::api
