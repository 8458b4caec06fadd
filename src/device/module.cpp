#include "device/module.h"

#include <algorithm>
#include <cstring>

#include "binary/kernel_body.h"
#include "binary/symbols.h"
#include "device/context.h"

namespace gridlock::device {
namespace {

memory::Kind kind_of(const ptx::Variable& variable) {
  if (variable.managed) return memory::Kind::kManaged;
  return variable.space == ptx::Space::kConstant ? memory::Kind::kConstant : memory::Kind::kVariable;
}

void note_older_ptx(binary::DeviceCode& code, report::Sink& sink) {
  const std::optional<binary::Target> newer = code.newer_machine_code();
  if (!newer) return;
  sink.note({.message = "gridlock runs the PTX for " + code.ptx().target.name() +
                        ", where this GPU would run the machine code for " + newer->name() +
                        "; code under `#if __CUDA_ARCH__` may differ",
             .help = {"build with nvcc -arch=" + newer->name() + ", or add -lineinfo."}});
}

}  // namespace

Module::Module(Context& context, binary::Image image)
    : context_(context),
      code_(std::move(image), {.sm = context.gpu().arch.cc.number(),
                               .max_registers = context.gpu().arch.regs_per_thread,
                               .cache = context.options().cache}) {}

const ptx::Program& Module::program() {
  if (!program_) program_.emplace(code_.ptx().modules);
  return *program_;
}

std::vector<std::string_view> Module::kernel_symbols() {
  const std::lock_guard guard(mutex_);
  std::vector<std::string_view> symbols;
  for (const ptx::Function* kernel : program().kernels()) symbols.push_back(kernel->name);
  return symbols;
}

Kernel& Module::kernel(std::string_view symbol) {
  const std::lock_guard guard(mutex_);
  if (const auto known = kernels_.find(symbol); known != kernels_.end()) return known->second;

  std::string name = binary::demangle(symbol);
  Kernel::Definition definition = blaming(name, [&] {
    const ptx::Function* function = program().find_kernel(symbol);
    require(function != nullptr, Refusal::kInvalidKernel);
    function = binary::body_of(code_, program(), *function);
    if (!source_) {
      source_ = std::make_shared<const cache::Source>(code_.ptx().modules);
      note_older_ptx(code_, context_.sink());
    }
    return Kernel::Definition{.function = function,
                              .source = source_,
                              .resources = code_.resources(symbol),
                              .ptx_target = code_.ptx().target.sm};
  });
  definition.symbol = symbol;
  definition.name = std::move(name);
  for (const ptx::Variable* variable : program().variables()) {
    if (variable->space == ptx::Space::kConstant) definition.constant_bytes += variable->bytes;
  }
  return kernels_.try_emplace(std::string(symbol), context_, *this, std::move(definition)).first->second;
}

Kernel* Module::kernel_at(uint64_t address) {
  std::unique_lock guard(mutex_);
  const auto kernels = program().kernels();
  guard.unlock();
  const auto found = std::ranges::find(kernels, address, &ptx::Function::address);
  return found != kernels.end() ? &kernel((*found)->name) : nullptr;
}

Range Module::variable(std::string_view name, TenantId tenant) {
  const std::lock_guard guard(mutex_);
  const ptx::Variable* variable = program().find_variable(name);
  const Addresses& addresses = variables_on(tenant);
  const auto entry = addresses.find(variable);
  require(entry != addresses.end(), Refusal::kInvalidSymbol);
  return {entry->second, variable->bytes};
}

// All at once, since an initialiser may hold the address of any other variable.
const Module::Addresses& Module::variables_on(TenantId tenant) {
  if (const auto known = variables_.find(tenant); known != variables_.end()) return known->second;
  Addresses addresses = managed_;
  std::vector<const ptx::Variable*> fresh;
  for (const ptx::Variable* variable : program().variables()) {
    if (addresses.contains(variable)) continue;
    addresses[variable] = allocate(*variable, tenant);
    fresh.push_back(variable);
  }
  for (const ptx::Variable* variable : fresh) {
    initialise(*variable, addresses);
    if (variable->managed) managed_[variable] = addresses[variable];
  }
  return variables_[tenant] = std::move(addresses);
}

uint64_t Module::allocate(const ptx::Variable& variable, TenantId tenant) {
  return context_.memory().allocate({.bytes = std::max<uint64_t>(variable.bytes, 1),
                                     .kind = kind_of(variable),
                                     .device = context_.device_of(tenant),
                                     .tenant = tenant,
                                     .name = binary::demangle(variable.name),
                                     .read_only = variable.space == ptx::Space::kConstant},
                                    variable.alignment);
}

void Module::initialise(const ptx::Variable& variable, const Addresses& addresses) {
  const std::vector<std::byte> bytes =
      program().initial_bytes(variable, [&](const ptx::Variable& other) { return addresses.at(&other); });
  std::ranges::copy(bytes, context_.memory().resolve(addresses.at(&variable))->storage);
}

void Module::enter(TenantId tenant) {
  std::unique_lock guard(mutex_);
  if (!is_loaded_by_program || !entered_.insert(tenant).second) return;
  guard.unlock();
  if (owner || context_.options().lazy_loading) context_.wait_for_kernels(tenant, BlockedCall::Reason::kLoading);
}

void Module::leave() {
  std::unique_lock guard(mutex_);
  const std::set<TenantId> tenants = std::exchange(entered_, {});
  guard.unlock();
  for (const TenantId tenant : tenants) context_.wait_for_kernels(tenant, BlockedCall::Reason::kLoading);
}

void Module::reset(TenantId tenant) {
  std::unique_lock guard(mutex_);
  entered_.erase(tenant);
  if (const auto entry = variables_.find(tenant); entry != variables_.end()) {
    for (const auto& [variable, address] : entry->second) {
      if (context_.memory().nearest(address)->tenant != tenant) continue;
      std::memset(context_.memory().resolve(address)->storage, 0, variable->bytes);
      initialise(*variable, entry->second);
    }
  }
  std::vector<Kernel*> kernels;
  kernels.reserve(kernels_.size());
  for (auto& [symbol, kernel] : kernels_) kernels.push_back(&kernel);
  guard.unlock();  // a kernel that is compiling holds its own lock, and wants this one
  for (Kernel* kernel : kernels) kernel->reset(tenant);
}

}  // namespace gridlock::device
