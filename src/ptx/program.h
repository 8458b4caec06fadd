// One or more modules, linked. The same texts in the same order always give the same link names and addresses.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ptx/module.h"

namespace gridlock::ptx {

// What a name at module level stands for: one of the two, or neither.
struct Symbol {
  const Variable* variable = nullptr;
  const Function* function = nullptr;

  explicit operator bool() const { return variable != nullptr || function != nullptr; }
};

class Program {
 public:
  // Throws as scan_module does. A symbol that no module defines is an error only for a kernel that uses it.
  explicit Program(std::span<const Text> texts);
  Program(Program&&) = default;
  Program& operator=(Program&&) = default;

  [[nodiscard]] std::span<const Module> modules() const { return modules_; }
  [[nodiscard]] std::span<const Function* const> kernels() const { return kernels_; }
  // The global and constant variables that a loader must give memory, each once.
  [[nodiscard]] std::span<const Variable* const> variables() const { return variables_; }

  // Null if there is none.
  [[nodiscard]] const Function* find_kernel(std::string_view name) const;
  [[nodiscard]] const Variable* find_variable(std::string_view link_name) const;

  // The definition that `name` means in that module or, if there is none, its declaration.
  [[nodiscard]] Symbol resolve(unsigned module, std::string_view name) const;

  // The start of a variable's first value, with the addresses in it filled in. The remaining bytes are zero.
  using AddressOf = std::function<uint64_t(const Variable&)>;
  [[nodiscard]] std::vector<std::byte> initial_bytes(const Variable& variable, const AddressOf& address_of) const;

 private:
  using Names = std::unordered_map<std::string_view, Symbol>;

  void declare(unsigned module, std::string_view name, Symbol symbol);
  void list_definitions(unsigned module);

  std::vector<Module> modules_;
  std::vector<Names> own_names_;  // by module
  Names exported_;
  Names by_link_name_;
  std::vector<const Function*> kernels_;
  std::vector<const Variable*> variables_;
};

// What a kernel's PTX says that it needs, for when no cubin does. Parses every function that the kernel can reach.
struct Resources {
  uint32_t static_shared_bytes = 0;  // without the bytes that CUDA reserves
  uint32_t barriers = 0;             // the highest id + 1
};
Resources resources(const Program& program, const Function& kernel);

}  // namespace gridlock::ptx
