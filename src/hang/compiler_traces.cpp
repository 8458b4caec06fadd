#include "hang/compiler_traces.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/files.h"
#include "support/text.h"

namespace gridlock::hang {
namespace {

// "tile" in "__shared__ float tile[32][33];"
std::string_view declared_array(std::string_view line) {
  const size_t keyword = line.find("__shared__");
  const size_t bracket = line.find('[', keyword);
  if (bracket == std::string_view::npos || trimmed(line).starts_with("//")) return {};
  const std::string_view head = trimmed(line.substr(0, bracket));
  if (line.find_first_of(";=", keyword) < bracket) return {};
  return head.substr(head.find_last_of(" \t*") + 1);
}

// The PTX keeps no trace of a removed array, so this reads the source, from the loop up to the kernel's head.
void name_removed_arrays(report::Finding& finding, const abi::KernelInfo& info, const SourceLine& loop) {
  const std::string source = loop.ptx.empty() ? try_read_file(loop.file).value_or("") : "";
  const std::vector<std::string_view> lines = pieces_of(source, '\n');
  std::vector<report::Fact> removed;
  for (size_t index = std::min<size_t>(loop.line, lines.size()); index-- > 0;) {
    const std::string_view name = declared_array(lines[index]);
    const auto is_it = [&](const abi::SharedVariable& variable) {
      return variable.name.find(name) != std::string::npos;
    };
    if (!name.empty() && std::ranges::none_of(info.shared, is_it)) {
      removed.push_back({"compiler", fmt::format("it removed the shared array {} (line {}), which is never read. "
                                                 "That array takes no room, and is not the cause.",
                                                 name, index + 1)});
    }
    const bool at_head = lines[index].find("__global__") != std::string_view::npos;
    if (at_head) finding.facts.insert(finding.facts.end(), removed.begin(), removed.end());
    if (at_head || lines[index].starts_with('}') || lines[index].starts_with("__device__")) return;
  }
}

}  // namespace

void explain_compiled_loop(report::Finding& finding, const Wait& wait) {
  const abi::KernelInfo& info = wait.info();
  const abi::Loop& loop = info.loops[wait.loop];
  if (loop.exits.carried.empty()) {
    finding.facts.push_back({"compiler",
                             "the compiled loop tests nothing anew. If the source tests a variable here, the compiler "
                             "moved the load out: it may assume that no other thread changes a plain variable."});
    finding.help.emplace_back("to wait for another thread, read through a volatile pointer or a cuda::atomic_ref.");
  } else {
    finding.help.emplace_back(
        "the values in its condition repeat. Look for a step of zero, a counter that wraps, or a float too large for "
        "its step to change it.");
  }
  name_removed_arrays(finding, info, info.positions[loop.position].where);
}

}  // namespace gridlock::hang
