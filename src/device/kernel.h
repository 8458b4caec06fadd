#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binary/resources.h"
#include "device/host_call.h"
#include "engine/program.h"
#include "gpu/launch_check.h"
#include "ptx/module.h"
#include "report/sink.h"
#include "support/error.h"

namespace gridlock::device {

class Context;
class Module;

// gridlock cannot run this kernel: it has no PTX, or PTX that is not implemented.
class UnusableKernel : public Unsupported {
 public:
  UnusableKernel(std::string name, const std::string& why) : Unsupported(why), kernel(std::move(name)) {}

  std::string kernel;
};

// Turns the errors of `action` into UnusableKernel.
auto blaming(const std::string& kernel, auto action) {
  try {
    return action();
  } catch (const Unsupported& error) {
    throw UnusableKernel(kernel, error.what());
  } catch (const InputError& error) {
    throw UnusableKernel(kernel, error.what());
  }
}

class Kernel {
 public:
  struct Definition {
    const ptx::Function* function = nullptr;
    std::shared_ptr<const cache::Source> source;
    binary::Resources resources;
    unsigned ptx_target = 0;  // 90 for sm_90
    uint64_t constant_bytes = 0;
    std::string symbol;
    std::string name;  // demangled
  };

  // What cudaFuncSetAttribute sets, for one tenant.
  struct Attributes {
    std::optional<uint32_t> max_dynamic_shared;
    int carveout = gpu::kDefaultCarveout;
    bool non_portable_cluster = false;
    Dim3 required_cluster{0, 0, 0};  // zeros: none
    int cluster_policy = 0;          // a hint, kept for the API
  };

  struct Code {
    std::shared_ptr<engine::Program> program;
    bool prints = false;
    bool allocates = false;
    bool calls_runtime = false;
    bool has_stack = false;
    std::map<std::pair<Dim3, gpu::BlockNeeds>, report::LaunchCounter*>
        counters;  // by grid; guarded by the engine's lock
  };

  Kernel(Context& context, Module& module, Definition definition);

  [[nodiscard]] const Definition& definition() const { return definition_; }
  [[nodiscard]] Module& module() const { return module_; }
  [[nodiscard]] const ptx::Function& function() const { return *definition_.function; }

  // From one pointer for each parameter.
  [[nodiscard]] std::vector<std::byte> pack(const void* const* arguments) const;
  [[nodiscard]] std::vector<std::byte> pack(std::initializer_list<const void*> arguments) const {
    return pack(arguments.begin());
  }

  // Any use of a kernel goes through here, and the first one loads it. Under lazy loading that holds up later kernels.
  Attributes load(TenantId tenant);
  [[nodiscard]] bool is_loaded(TenantId tenant);
  // For a launch by a kernel, whose children are loaded with it.
  Attributes attributes(TenantId tenant);
  // Refuses values that the GPU does not allow.
  void set_attributes(TenantId tenant, const Attributes& attributes);
  void reset(TenantId tenant);

  [[nodiscard]] gpu::BlockNeeds needs(const Attributes& attributes, uint64_t threads, uint64_t dynamic_shared) const;
  [[nodiscard]] gpu::KernelLimits limits(const Attributes& attributes) const;
  [[nodiscard]] std::optional<Dim3> required_cluster(const Attributes& attributes) const;
  [[nodiscard]] uint32_t max_threads_per_block() const;
  [[nodiscard]] uint32_t max_dynamic_shared(const Attributes& attributes) const;

  // Compiles it at the first call for each tenant, block size and raised stack limit. Throws UnusableKernel.
  Code& code(TenantId tenant, const gpu::LaunchShape& shape, uint32_t stack_limit = 0);

 private:
  struct Instance {
    bool loaded = false;
    Attributes attributes;
    std::map<std::pair<Dim3, uint32_t>, Code> code;
  };

  Code compile(TenantId tenant, const gpu::LaunchShape& shape, uint32_t stack_limit);

  Context& context_;
  Module& module_;
  Definition definition_;
  std::mutex mutex_;
  std::map<TenantId, Instance> tenants_;
  std::optional<UnusableKernel> unusable_;  // so that a launch loop does not run the compiler each time
};

}  // namespace gridlock::device
