#include "binary/ptxas.h"

#include <fmt/format.h>

#include <sstream>

#include "binary/cubin.h"
#include "binary/toolkit.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace gridlock::binary {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLastLine = "end\n";  // shows that a cached table is whole

std::string to_text(const ResourceTable& kernels) {
  std::string text;
  for (const auto& [symbol, used] : kernels) {
    text += fmt::format("{} {} {} {} {}\n", symbol, used.registers, used.barriers, used.shared_bytes, used.frame_bytes);
  }
  return text.append(kLastLine);
}

std::optional<ResourceTable> from_text(const std::string& text) {
  ResourceTable kernels;
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  std::string symbol;
  for (Resources used; in >> symbol >> used.registers >> used.barriers >> used.shared_bytes >> used.frame_bytes;) {
    kernels[symbol] = used;
  }
  return to_text(kernels) == text ? std::optional(kernels) : std::nullopt;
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

std::optional<ResourceTable> assemble(const Assembly& assembly, const fs::path& ptxas, const fs::path& folder) {
  const std::string architecture = "-arch=" + assembly.target.name();
  std::vector<std::string> cubins;
  for (const Assembly::Module& module : assembly.modules) {
    cubins.push_back(folder / fmt::format("{}.cubin", cubins.size()));
    std::vector<std::string> command{ptxas, architecture, "-o", cubins.back(), "/proc/self/fd/0"};
    for (const std::string_view option : pieces_of(module.options, ' ')) {
      if (shapes_code(option)) command.emplace_back(option);
    }
    if (assembly.link) command.emplace_back("--compile-only");
    if (!assembly.entry.empty()) command.push_back(fmt::format("--entry={}", assembly.entry));
    if (run_process(command, module.ptx).status != 0) return std::nullopt;
  }
  if (!assembly.link) return kernels_of(Elf(read_file(cubins.front())));

  // A kernel's figures include those of the functions that it calls in other objects.
  const auto nvlink = find_toolkit_program("nvlink");
  const fs::path linked = folder / "linked.cubin";
  if (!nvlink) return std::nullopt;
  const fs::path toolkit = fs::canonical(*nvlink).parent_path().parent_path();
  std::vector<std::string> command{*nvlink, architecture,    "-o",         linked, "-L", toolkit / "lib64",
                                   "-L",    toolkit / "lib", "-lcudadevrt"};
  command.insert(command.end(), cubins.begin(), cubins.end());
  if (run_process(command).status != 0) return std::nullopt;
  return kernels_of(Elf(read_file(linked)));
}

}  // namespace

std::optional<ResourceTable> assembled_kernels(const Assembly& assembly, const fs::path& cache) {
  const auto ptxas = find_toolkit_program("ptxas");
  if (!ptxas) return std::nullopt;
  const fs::path answer = cache / "resources" / key_of(assembly, *ptxas);
  if (!cache.empty()) {
    if (auto kernels = from_text(try_read_file(answer).value_or(""))) return kernels;
  }
  auto kernels = assemble(assembly, *ptxas, ScratchFolder().path());
  if (kernels && !cache.empty()) try_write_file_atomically(answer, to_text(*kernels));
  return kernels;
}

}  // namespace gridlock::binary
