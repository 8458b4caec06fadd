#include "cache/code_cache.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <fstream>

#include "abi/compiler_protocol.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/process.h"

namespace gridlock::cache {
namespace {

namespace fs = std::filesystem;

// A home folder may be shared between machines, and code is made for one CPU.
std::string describe_cpu() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    for (const std::string_view key : {"model", "flags", "Features", "CPU part"}) {
      if (line.starts_with(key)) description += line;
    }
  }
  return description;
}

std::string describe_build(const fs::path& compiler) {
  std::error_code missing;  // which starting it will report
  return fmt::format("{} {}", fs::file_size(compiler, missing),
                     fs::last_write_time(compiler, missing).time_since_epoch().count());
}

// A file ends with the digest of its code, so that a damaged one is never run.
bool is_whole(std::string_view file) {
  const size_t length = digest({}).size();
  return file.size() > length && file.ends_with(digest({file.substr(0, file.size() - length)}));
}

std::vector<std::string> machine_code_arguments(const abi::Variant& variant) {
  std::vector<std::string> arguments = to_arguments(variant);
  if (std::getenv("GRIDLOCK_DEBUG") != nullptr) arguments.insert(arguments.begin(), "--debug");
  return arguments;
}

abi::KernelImage open(const fs::path& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw InputError(
        fmt::format("cannot load compiled code: {}. Point XDG_CACHE_HOME at a folder that allows it", dlerror()));
  }
  return {reinterpret_cast<abi::Entry>(dlsym(library, abi::kEntrySymbol)),
          abi::deserialise(static_cast<const char*>(dlsym(library, abi::kInfoSymbol)))};
}

}  // namespace

Source::Source(std::vector<std::shared_ptr<const std::string>> modules) : modules_(std::move(modules)) {
  std::vector<std::string_view> texts;
  for (const auto& module : modules_) texts.emplace_back(*module);
  digest_ = gridlock::digest(texts);
}

CodeCache::CodeCache(fs::path folder, fs::path compiler) : folder_(std::move(folder)), compiler_(std::move(compiler)) {}

fs::path CodeCache::entry_for(const Source& source, const abi::Variant& variant, std::string_view extension) const {
  static const std::string cpu = describe_cpu();
  const std::string arguments = fmt::to_string(fmt::join(machine_code_arguments(variant), "\n"));
  return folder_ / "kernels" / digest({source.digest(), arguments, cpu, describe_build(compiler_)}).append(extension);
}

bool CodeCache::holds(const Source& source, const abi::Variant& variant) const {
  std::error_code unreadable;
  return fs::exists(entry_for(source, variant, ".so"), unreadable);
}

std::string CodeCache::load_bytecode(const Source& source, const abi::Variant& variant) const {
  const fs::path path = entry_for(source, variant, ".bytecode");
  std::string file = try_read_file(path).value_or("");
  if (is_whole(file)) return file;
  std::vector<std::string> arguments = to_arguments(variant);
  arguments.insert(arguments.begin(), "--bytecode");
  file = compile(source, arguments);
  file += digest({file});
  std::ignore = try_write_file_atomically(path, file);
  return file;
}

abi::KernelImage CodeCache::load(const Source& source, const abi::Variant& variant) const {
  const fs::path path = entry_for(source, variant, ".so");
  if (is_whole(try_read_file(path).value_or(""))) return open(path);

  std::string file = compile(source, machine_code_arguments(variant));
  file += digest({file});
  if (try_write_file_atomically(path, file)) return open(path);

  const fs::path uncached = temporary_sibling(fs::temp_directory_path() / path.filename());
  write_file_atomically(uncached, file);
  abi::KernelImage image = open(uncached);
  fs::remove(uncached);
  return image;
}

std::string CodeCache::compile(const Source& source, const std::vector<std::string>& arguments) const {
  std::string input;
  for (const auto& module : source.modules()) {
    if (!input.empty()) input += '\0';
    input += module->c_str();
  }
  std::vector<std::string> command{compiler_};
  command.insert(command.end(), arguments.begin(), arguments.end());
  ProcessResult result = run_process(command, input);
  if (result.status == abi::kCompilerUnsupported) throw Unsupported(result.errors);
  if (result.status == abi::kCompilerBadInput) throw InputError(result.errors);
  if (result.status != 0) {
    throw Unsupported(
        fmt::format("gridlock's compiler failed on this kernel with status {}, which is a bug in gridlock: {}",
                    result.status, result.errors));
  }
  return std::move(result.output);
}

}  // namespace gridlock::cache
