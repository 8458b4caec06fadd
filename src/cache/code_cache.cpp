#include "cache/code_cache.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <fstream>

#include "abi/compiler_protocol.h"
#include "cache/store.h"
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

// Its first page holds the linker's hash of the whole file. Unlike a date, that survives installing it again.
std::string describe_build(const fs::path& compiler) {
  std::string start(4096, '\0');
  std::ifstream(compiler).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start;
}

void* open_file(const fs::path& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

// The loader takes a name that it has seen for the library that it has, and descriptors' numbers come round again. So
// each path spells a serial number, in steps that lead nowhere.
void* open_from_memory(std::string_view code) {
  static std::atomic<unsigned> serial = 0;
  std::string path = "/proc/self/fd";
  for (unsigned bits = ++serial; bits != 0; bits >>= 1) path += (bits & 1) != 0 ? "/." : "//";
  const Descriptor file = memory_file();
  if (!file.write_all(code)) throw std::bad_alloc();
  void* library = open_file(fmt::format("{}/{}", path, file.number()));
  if (library == nullptr) throw InputError(fmt::format("cannot load compiled code: {}", dlerror()));
  return library;
}

std::vector<std::string> machine_code_arguments(const abi::Variant& variant) {
  std::vector<std::string> arguments = to_arguments(variant);
  if (std::getenv("GRIDLOCK_DEBUG") != nullptr) arguments.insert(arguments.begin(), "--debug");
  return arguments;
}

abi::KernelImage image_in(void* library) {
  return {reinterpret_cast<abi::Entry>(dlsym(library, abi::kEntrySymbol)),
          abi::deserialise(static_cast<const char*>(dlsym(library, abi::kInfoSymbol)))};
}

// As the C++ library, LLVM and the kernel's limit on a container say it.
bool ran_out_of_memory(const ProcessResult& result) {
  const auto says = [&](std::string_view words) { return result.errors.find(words) != std::string::npos; };
  return result.status == 128 + SIGKILL || (result.status != 0 && (says("bad_alloc") || says("out of memory")));
}

}  // namespace

Source::Source(std::vector<std::shared_ptr<const std::string>> modules) : modules_(std::move(modules)) {
  std::vector<std::string_view> texts;
  for (const auto& module : modules_) texts.emplace_back(*module);
  digest_ = gridlock::digest(texts);
}

CodeCache::CodeCache(fs::path folder, fs::path compiler) : folder_(std::move(folder)), compiler_(std::move(compiler)) {}

fs::path CodeCache::entry_for(const Source& source, const abi::Variant& variant, std::string_view extension) const {
  [[clang::no_destroy]] static const std::string cpu = describe_cpu();  // a kernel may be compiled at exit
  const std::string arguments = fmt::to_string(fmt::join(machine_code_arguments(variant), "\n"));
  return fs::path("kernels") / digest({source.digest(), arguments, cpu, describe_build(compiler_)}).append(extension);
}

bool CodeCache::holds(const Source& source, const abi::Variant& variant) const {
  std::error_code unreadable;
  return fs::exists(folder_ / entry_for(source, variant, ".so"), unreadable);
}

std::string CodeCache::load_bytecode(const Source& source, const abi::Variant& variant) const {
  const fs::path entry = entry_for(source, variant, ".bytecode");
  const Store store(folder_);
  if (auto known = store.read(entry)) return std::move(*known);
  std::vector<std::string> arguments = to_arguments(variant);
  arguments.insert(arguments.begin(), "--bytecode");
  std::string bytecode = compile(source, arguments);
  store.write(entry, bytecode);
  return bytecode;
}

abi::KernelImage CodeCache::load(const Source& source, const abi::Variant& variant) const {
  const fs::path entry = entry_for(source, variant, ".so");
  const Store store(folder_);
  std::optional<std::string> code = store.read(entry);
  const bool is_stored = code || store.write(entry, code.emplace(compile(source, machine_code_arguments(variant))));
  // A file suits debuggers and profilers best, but it may be evicted by now, or on a disk that allows no code.
  void* library = is_stored ? open_file(store.path_of(entry)) : nullptr;
  return image_in(library != nullptr ? library : open_from_memory(*code));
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
  if (ran_out_of_memory(result)) {
    throw Unsupported(
        "compiling this kernel takes more memory than gridlock may use; raise the limit, or split the kernel");
  }
  if (result.status != 0) {
    throw Unsupported(
        fmt::format("gridlock's compiler failed on this kernel with status {}, which is a bug in gridlock: {}",
                    result.status, result.errors));
  }
  return std::move(result.output);
}

}  // namespace gridlock::cache
