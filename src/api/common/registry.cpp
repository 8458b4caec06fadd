#include "api/common/registry.h"

#include <atomic>
#include <list>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "device/allocation.h"
#include "device/module.h"

namespace gridlock::api {
namespace {

// Registering costs no more than this record: the fatbin is read when something in it is first used.
class Fatbin {
 public:
  struct ManagedVariable {
    void** host_pointer;
    const char* name;
  };

  explicit Fatbin(const void* wrapper) : wrapper_(wrapper) {}

  device::Module& module(device::Context& context) {
    const std::lock_guard guard(mutex_);
    if (module_ == nullptr) module_ = &context.load(binary::image_from_wrapper(wrapper_));
    return *module_;
  }

  std::vector<ManagedVariable> managed;

 private:
  const void* wrapper_;
  std::mutex mutex_;
  device::Module* module_ = nullptr;
};

struct Entity {
  Fatbin* fatbin = nullptr;
  const char* name = nullptr;
  std::atomic<device::Kernel*> kernel = nullptr;
};
using Entities = std::unordered_map<const void*, Entity>;

struct Registry {
  std::shared_mutex mutex;
  std::list<Fatbin> fatbins;
  Entities kernels;
  Entities variables;

  void add(Entities& entities, const void* host_address, Fatbin& fatbin, const char* name) {
    const std::unique_lock guard(mutex);
    entities.try_emplace(host_address, &fatbin, name);
  }

  Entity* find(Entities& entities, const void* host_address) {
    const std::shared_lock guard(mutex);
    const auto entry = entities.find(host_address);
    return entry == entities.end() ? nullptr : &entry->second;
  }
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

Fatbin& fatbin_of(void** handle) { return *reinterpret_cast<Fatbin*>(handle); }

}  // namespace

device::Kernel& kernel_at(Call& call, const void* host_function) {
  Entity* entity = registry().find(registry().kernels, host_function);
  require(entity != nullptr,
          host_function == nullptr && call.api == Api::kRuntime ? Refusal::kInvalidKernel : Refusal::kInvalidHandle);
  if (entity->kernel == nullptr) entity->kernel = &entity->fatbin->module(call.context).kernel(entity->name);
  return *entity->kernel;
}

cudaKernel_t handle_of(device::Kernel& kernel) {
  const std::unique_lock guard(registry().mutex);
  registry().kernels[&kernel].kernel = &kernel;
  return reinterpret_cast<cudaKernel_t>(&kernel);
}

const void* host_function_of(const device::Kernel& kernel) {
  const std::shared_lock guard(registry().mutex);
  for (const auto& [host_function, entity] : registry().kernels) {
    if (entity.kernel == &kernel) return host_function;
  }
  throw device::Refused(Refusal::kInvalidKernel);
}

device::Range variable_at(Call& call, const void* host_variable) {
  if (const Entity* entity = registry().find(registry().variables, host_variable)) {
    return entity->fatbin->module(call.context).variable(entity->name, call.tenant());
  }
  // The host names a managed variable by its real address.
  const std::optional<memory::Allocation> managed = device::allocation_at(call.context, to_address(host_variable));
  require(managed && managed->kind == memory::Kind::kManaged && !managed->name.empty() &&
              managed->address == to_address(host_variable),
          Refusal::kInvalidSymbol);
  return {managed->address, managed->bytes};
}

GRIDLOCK_EXPORT void** __cudaRegisterFatBinary(void* wrapper) {
  const std::unique_lock guard(registry().mutex);
  return reinterpret_cast<void**>(&registry().fatbins.emplace_back(wrapper));
}

GRIDLOCK_EXPORT void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

// Its module stays loaded, since its kernels may still be running.
GRIDLOCK_EXPORT void __cudaUnregisterFatBinary(void** handle) {
  const std::unique_lock guard(registry().mutex);
  const auto belongs = [&](const auto& entry) { return entry.second.fatbin == &fatbin_of(handle); };
  std::erase_if(registry().kernels, belongs);
  std::erase_if(registry().variables, belongs);
}

// These three take further arguments, which the PTX has too.
GRIDLOCK_EXPORT void __cudaRegisterFunction(void** handle, const void* host_function, char* /*unused*/,
                                            const char* name) {
  registry().add(registry().kernels, host_function, fatbin_of(handle), name);
}

GRIDLOCK_EXPORT void __cudaRegisterVar(void** handle, const void* host_variable, char* /*unused*/, const char* name) {
  registry().add(registry().variables, host_variable, fatbin_of(handle), name);
}

GRIDLOCK_EXPORT void __cudaRegisterManagedVar(void** handle, void** host_pointer, char* /*unused*/, const char* name) {
  fatbin_of(handle).managed.push_back({host_pointer, name});
}

// Host code calls this before it first touches a managed variable.
GRIDLOCK_EXPORT char __cudaInitModule(void** handle) {
  const cudaError_t status = runtime_call([&](Call& call) {
    Fatbin& fatbin = fatbin_of(handle);
    for (const auto& [host_pointer, name] : fatbin.managed) {
      *host_pointer = to_pointer(fatbin.module(call.context).variable(name, call.tenant()).address);
    }
  });
  return status == cudaSuccess ? 1 : 0;
}

// A stub keeps the handle and ignores the status, so nothing may fail before the launch.
GRIDLOCK_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(host_function));
  return cudaSuccess;
}

}  // namespace gridlock::api
