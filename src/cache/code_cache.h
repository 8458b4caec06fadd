#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "abi/kernel_image.h"

namespace gridlock::cache {

// The PTX that a kernel comes from: one module, or several to be linked.
class Source {
 public:
  explicit Source(std::vector<std::shared_ptr<const std::string>> modules);

  [[nodiscard]] const std::vector<std::shared_ptr<const std::string>>& modules() const { return modules_; }
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  std::vector<std::shared_ptr<const std::string>> modules_;
  std::string digest_;
};

// Finished machine code on disk, made on demand by the compiler process.
class CodeCache {
 public:
  CodeCache(std::filesystem::path folder, std::filesystem::path compiler);

  // Code stays loaded until the process ends. Throws Unsupported or InputError with a located message.
  [[nodiscard]] abi::KernelImage load(const Source& source, const abi::Variant& variant) const;
  // Would that need no compiling?
  [[nodiscard]] bool holds(const Source& source, const abi::Variant& variant) const;
  // The same kernel, serialised.
  [[nodiscard]] std::string load_bytecode(const Source& source, const abi::Variant& variant) const;

 private:
  [[nodiscard]] std::filesystem::path entry_for(const Source& source, const abi::Variant& variant,
                                                std::string_view extension) const;
  [[nodiscard]] std::string compile(const Source& source, const std::vector<std::string>& arguments) const;

  std::filesystem::path folder_;
  std::filesystem::path compiler_;
};

}  // namespace gridlock::cache
