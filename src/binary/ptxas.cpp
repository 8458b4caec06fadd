#include "binary/ptxas.h"

#include <fmt/format.h>

#include <sstream>

#include "binary/cubin.h"
#include "binary/toolkit.h"
#include "cache/store.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace gridlock::binary {
namespace {

namespace fs = std::filesystem;

std::string to_text(const ResourceTable& kernels) {
  std::string text;
  for (const auto& [symbol, used] : kernels) {
    text += fmt::format("{} {} {} {} {}\n", symbol, used.registers, used.barriers, used.shared_bytes, used.frame_bytes);
  }
  return text;
}

ResourceTable from_text(const std::string& text) {
  ResourceTable kernels;
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  std::string symbol;
  for (Resources used; in >> symbol >> used.registers >> used.barriers >> used.shared_bytes >> used.frame_bytes;) {
    kernels[symbol] = used;
  }
  return kernels;
}

std::string key_of(const Assembly& assembly, const fs::path& ptxas) {
  const std::string how = fmt::format("{} {} {}", stamp_of(ptxas), assembly.target.name(), assembly.link);
  std::vector<std::string_view> pieces{how, assembly.entry};
  for (const Assembly::Module& module : assembly.modules) pieces.insert(pieces.end(), {module.ptx, module.options});
  return digest(pieces);
}

// The build's other options may name files, and do not change a kernel's figures.
bool shapes_code(std::string_view option) {
  return option.starts_with("-maxrregcount=") || option.starts_with("--maxrregcount=") || option.starts_with("-O") ||
         option == "-g" || option == "--dont-merge-basicblocks" || option == "--return-at-end";
}

// It is never on a disk, which may be full.
std::optional<std::string> cubin_of(const Assembly::Module& module, const Assembly& assembly, const fs::path& ptxas) {
  std::vector<std::string> command{ptxas, "-arch=" + assembly.target.name(), "-o", "/proc/self/fd/1",
                                   "/proc/self/fd/0"};
  for (const std::string_view option : pieces_of(module.options, ' ')) {
    if (shapes_code(option)) command.emplace_back(option);
  }
  if (assembly.link) command.emplace_back("--compile-only");
  if (!assembly.entry.empty()) command.push_back(fmt::format("--entry={}", assembly.entry));
  ProcessResult result = run_process(command, module.ptx);
  return result.status == 0 ? std::optional(std::move(result.output)) : std::nullopt;
}

// A kernel's figures include those of the functions that it calls in other objects.
std::optional<std::string> linked_cubin_of(const Assembly& assembly, const fs::path& ptxas) {
  const auto nvlink = find_toolkit_program("nvlink");
  if (!nvlink) return std::nullopt;
  const ScratchFolder folder;
  const fs::path linked = folder.path() / "linked.cubin";
  const fs::path toolkit = fs::canonical(*nvlink).parent_path().parent_path();
  std::vector<std::string> command{*nvlink, "-arch=" + assembly.target.name(), "-o", linked, "-lcudadevrt"};
  for (const char* libraries : {"lib64", "lib"}) command.insert(command.end(), {"-L", toolkit / libraries});
  for (const Assembly::Module& module : assembly.modules) {
    const auto cubin = cubin_of(module, assembly, ptxas);
    if (!cubin) return std::nullopt;
    command.push_back(folder.path() / fmt::format("{}.cubin", command.size()));
    write_file_atomically(command.back(), *cubin);
  }
  return run_process(command).status == 0 ? std::optional(read_file(linked)) : std::nullopt;
}

}  // namespace

std::optional<ResourceTable> assembled_kernels(const Assembly& assembly, const fs::path& cache) {
  const auto ptxas = find_toolkit_program("ptxas");
  if (!ptxas) return std::nullopt;
  const cache::Store store(cache);
  const fs::path answer = fs::path("resources") / key_of(assembly, *ptxas);
  if (const auto text = store.read(answer)) return from_text(*text);
  const auto cubin =
      assembly.link ? linked_cubin_of(assembly, *ptxas) : cubin_of(assembly.modules.front(), assembly, *ptxas);
  if (!cubin) return std::nullopt;
  ResourceTable kernels = kernels_of(Elf(*cubin));
  store.write(answer, to_text(kernels));
  return kernels;
}

}  // namespace gridlock::binary
