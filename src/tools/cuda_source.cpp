#include "tools/cuda_source.h"

#include <fmt/format.h>
#include <wordexp.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <vector>

#include "binary/toolkit.h"
#include "cache/store.h"
#include "report/console.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"
#include "tools/installation.h"

namespace gridlock::tools {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr unsigned kFirstWithOwnFeatures = 90;

Words shell_words(const std::string& flags) {
  wordexp_t expanded{};
  if (wordexp(flags.c_str(), &expanded, WRDE_NOCMD) != 0) {
    throw InputError(fmt::format("--nvcc-flags: cannot split '{}' into words; quote it as for a shell", flags));
  }
  Words words(expanded.we_wordv, expanded.we_wordv + expanded.we_wordc);
  wordfree(&expanded);
  return words;
}

bool names_architecture(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('='));
  return name == "-arch" || name == "--gpu-architecture" || name == "-gencode" || name == "--generate-code";
}

Words nvcc_command(const fs::path& source, unsigned sm, const Words& flags) {
  const auto nvcc = binary::find_toolkit_program("nvcc");
  if (!nvcc) {
    throw InputError(
        "a .cu file needs nvcc. Put it on PATH, set CUDA_HOME to the toolkit's folder, or install gridlock's wheel "
        "with [nvcc] after its name");
  }
  Words command{*nvcc, "-lineinfo", "-g", source};
  // NVIDIA's wheels lack the folder lib64, in which their nvcc looks.
  const fs::path libraries = nvcc->parent_path().parent_path() / "lib";
  if (fs::exists(libraries / "libcudart_static.a")) command.insert(command.end(), {"-L", libraries});
  if (std::ranges::none_of(flags, names_architecture)) {
    const std::string target =
        fmt::format("{}{}", std::max(sm, binary::kOldestNvccTarget), sm >= kFirstWithOwnFeatures ? "a" : "");
    command.push_back(fmt::format("-gencode=arch=compute_{0},code=[sm_{0},compute_{0}]", target));
  }
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

std::string key_of(const Words& command, bool has_flags) {
  const std::string folder = has_flags ? fs::current_path() : "";  // flags may hold relative paths
  std::vector<std::string_view> pieces(command.begin(), command.end());
  const std::string host_compiler = stamp_of(find_program("gcc").value_or(""));
  pieces.insert(pieces.end(), {folder, host_compiler});
  for (const char* name :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    const char* value = std::getenv(name);
    pieces.emplace_back(value == nullptr ? "" : value);
  }
  return digest(pieces);
}

// Those of the compiler's and the linker's rules for make, which name one file a line, and any that the command itself
// names. The objects that nvcc made for the linker are gone by now.
std::set<std::string> inputs_of(const Words& command, std::string_view rules) {
  std::set<std::string> inputs(command.begin(), command.end());
  for (std::string_view line : pieces_of(rules, '\n')) {
    if (const size_t colon = line.find(" : "); colon != std::string_view::npos) line.remove_prefix(colon + 3);
    if (line.ends_with('\\')) line.remove_suffix(1);
    std::string path(trimmed(line));
    for (size_t escape = 0; (escape = path.find("\\ ")) != std::string::npos;) path.erase(escape, 1);
    inputs.insert(path);
  }
  std::erase_if(inputs, [](const std::string& path) {
    std::error_code no_file;
    return !fs::is_regular_file(path, no_file);
  });
  return inputs;
}

// A manifest has a line for the executable and each of its inputs.
std::string manifest_line(std::string_view path) { return fmt::format("{} {}", stamp_of(path), path); }

bool is_current(std::string_view manifest) {
  const auto holds = [](std::string_view line) { return line == manifest_line(line.substr(line.find(' ') + 1)); };
  return !manifest.empty() && std::ranges::all_of(pieces_of(manifest, '\n'), holds);
}

std::string run_nvcc(Words command, const Words& more, const fs::path& source) {
  command.insert(command.end(), more.begin(), more.end());
  ProcessResult result = run_process(command);
  if (result.status != 0) {
    throw InputError(fmt::format("nvcc cannot compile {}:\n{}{}", source.string(), result.errors, result.output));
  }
  return std::move(result.output);
}

// Returns the manifest, which is empty if an input changed meanwhile.
std::string compile(const Words& command, const fs::path& source, const fs::path& executable) {
  report::Console console;
  console.progress("compiling " + source.filename().string());
  fs::create_directories(executable.parent_path());
  const ScratchFolder scratch(executable.parent_path());
  const auto started = fs::last_write_time(scratch.path());
  const fs::path draft = scratch.path() / "program";
  std::string rules = run_nvcc(command, {"-o", draft, "-Xlinker", "--dependency-file=/dev/stdout"}, source);
  rules += run_nvcc(command, {"--generate-dependencies"}, source);
  fs::rename(draft, executable);

  std::string manifest = manifest_line(executable.native());
  const auto finished = fs::file_time_type::clock::now();
  for (const std::string& input : inputs_of(command, rules)) {
    std::error_code gone;
    if (const auto written = fs::last_write_time(input, gone); written > started && written <= finished) return "";
    manifest += '\n' + manifest_line(input);
  }
  return manifest;
}

}  // namespace

bool is_cuda_source(const fs::path& path) { return path.extension() == ".cu"; }

fs::path build_cuda_source(const fs::path& source, unsigned sm, const std::string& nvcc_flags) {
  const MappedFile must_be_readable(source);
  const fs::path absolute = fs::absolute(source);
  if (absolute.native().find_first_of("$`\"\\\n") != std::string::npos) {
    throw InputError(fmt::format("nvcc would let a shell interpret the path {}; move the file to one without $ ` \" \\",
                                 absolute.string()));
  }
  const Words flags = shell_words(nvcc_flags);
  const Words command = nvcc_command(absolute, sm, flags);
  const fs::path folder = cache_folder();
  if (folder.empty()) throw InputError(fmt::format("cannot compile {}: {}", source.string(), kNoCacheFolder));
  const cache::Store store(folder);
  const fs::path entry = fs::path("programs") / key_of(command, !flags.empty());
  static std::vector<Descriptor> in_use;  // until gridlock ends
  in_use.push_back(store.pin(entry));
  fs::path executable = store.path_of(entry) / "bin" / source.stem();
  const Descriptor turn = store.await_turn(entry);
  if (!is_current(store.read(entry / "manifest").value_or(""))) {
    store.write(entry / "manifest", compile(command, absolute, executable));
    store.count(fs::file_size(executable));
  }
  return executable;
}

}  // namespace gridlock::tools
