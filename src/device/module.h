#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "binary/device_code.h"
#include "cache/code_cache.h"
#include "device/host_call.h"
#include "device/kernel.h"
#include "ptx/program.h"

namespace gridlock::device {

class Context;

// The kernels and variables of one fatbin. Its PTX is read at the first use, which throws InputError if it has none.
class Module {
 public:
  Module(Context& context, binary::Image image);

  [[nodiscard]] std::vector<std::string_view> kernel_symbols();

  // Each refuses a name that the module lacks.
  Kernel& kernel(std::string_view symbol);
  Range variable(std::string_view name, TenantId tenant);
  // The kernel that device code has this pointer to, or null.
  Kernel* kernel_at(uint64_t address);

  // Gives the tenant's variables their first values again, and unloads its kernels.
  void reset(TenantId tenant);

  // Code that the program loads itself enters each context that uses it, and leaves again. Both wait for the context's
  // kernels, as on an H100.
  void enter(TenantId tenant);
  void leave();

  // These are set before it is used.
  bool is_loaded_by_program = false;
  std::optional<TenantId> owner;  // if it is for one tenant alone

 private:
  using Addresses = std::unordered_map<const ptx::Variable*, uint64_t>;

  const ptx::Program& program();
  const Addresses& variables_on(TenantId tenant);
  uint64_t allocate(const ptx::Variable& variable, TenantId tenant);
  void initialise(const ptx::Variable& variable, const Addresses& addresses);

  Context& context_;
  std::mutex mutex_;
  binary::DeviceCode code_;
  std::optional<ptx::Program> program_;
  std::shared_ptr<const cache::Source> source_;
  std::map<std::string, Kernel, std::less<>> kernels_;
  std::map<unsigned, Addresses> variables_;  // by tenant
  std::set<TenantId> entered_;
  Addresses managed_;  // which all tenants share
};

}  // namespace gridlock::device
