#include "binary/embedded_ptx.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "binary/line_table.h"
#include "support/library_headers.h"
#include "support/text.h"

namespace gridlock::binary {
namespace {

using Row = LineTable::Row;
using Place = std::pair<size_t, uint32_t>;  // a file's number, and a line

// One table gives each machine instruction's line of source, the other its line of PTX.
struct Tables {
  LineTable source;
  LineTable ptx;
};

// The innermost place, among the calls inlined at this address, that is in the user's own code.
const Row* source_row(const LineTable& table, const std::vector<Row>& rows, uint64_t address) {
  size_t number = std::ranges::upper_bound(rows, address, {}, &Row::address) - rows.begin();
  if (number == 0) return nullptr;
  const auto has_caller = [&] { return rows[number - 1].inlined_at > 0 && rows[number - 1].inlined_at < number; };
  while (has_caller() && is_library_header(table.files[rows[number - 1].file])) number = rows[number - 1].inlined_at;
  return &rows[number - 1];
}

// For each line of PTX, the blank line before it where its .loc may have stood; 0 if there is none.
std::vector<size_t> gaps_before(const std::vector<std::string_view>& lines) {
  std::vector<size_t> gaps;
  size_t gap = 0;
  ptrdiff_t depth = 0;
  bool between_statements = true;
  for (const std::string_view line : lines) {
    const std::string_view code = trimmed(line.substr(0, line.find("//")));
    depth += std::ranges::count(code, '{') - std::ranges::count(code, '}');
    if (!code.empty()) between_statements = std::string_view(";:{}").find(code.back()) != std::string_view::npos;
    if (line.empty() && between_statements) gap = gaps.size();
    if (depth <= 0) gap = 0;
    gaps.push_back(gap);
  }
  return gaps;
}

// The instructions after one gap shared a .loc. Optimisation blurs that, so their machine instructions vote.
std::map<size_t, std::map<Place, int>> votes_by_gap(const Tables& tables, std::string_view section,
                                                    const std::vector<size_t>& gaps) {
  std::map<size_t, std::map<Place, int>> votes;
  for (const auto& [function, rows] : tables.ptx.functions) {
    const auto source = tables.source.functions.find(function);
    if (source == tables.source.functions.end()) continue;
    for (const Row& row : rows) {
      const std::string& owner = tables.ptx.files[row.file];  // named only where there are several modules
      if ((!owner.empty() && owner != section) || row.line == 0 || row.line > gaps.size()) continue;
      const size_t gap = gaps[row.line - 1];
      const Row* place = source_row(tables.source, source->second, row.address);
      if (gap != 0 && place != nullptr && place->file != 0) ++votes[gap][{place->file, place->line}];
    }
  }
  return votes;
}

std::string with_source_lines(std::string_view text, std::string_view section, const Tables& tables) {
  const std::vector<std::string_view> lines = pieces_of(text, '\0');
  const auto votes = votes_by_gap(tables, section, gaps_before(lines));
  std::string ptx;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (const auto ballot = votes.find(index); ballot != votes.end()) {
      const Place winner = std::ranges::max_element(ballot->second, {}, [](auto& vote) { return vote.second; })->first;
      ptx += fmt::format(".loc {} {} 0", winner.first, winner.second);
    }
    ptx.append(lines[index]) += '\n';
  }
  for (size_t file = 1; file < tables.source.files.size(); ++file) {
    ptx += fmt::format(".file {} \"{}\"\n", file, tables.source.files[file]);
  }
  return ptx;
}

// A section is named after its text, so that of a module which was linked in twice holds it twice.
std::string_view first_copy(std::string_view text) {
  using namespace std::string_view_literals;
  constexpr std::string_view kStart = "\0.version"sv;
  const size_t first = text.find(kStart);
  return first == std::string_view::npos ? text : text.substr(0, text.find(kStart, first + 1));
}

}  // namespace

std::vector<std::string> embedded_ptx(const Elf& cubin) {
  const auto holds_ptx = [](const Elf::Section& section) { return section.name.starts_with(".nv_debug_ptx_txt"); };
  if (std::ranges::none_of(cubin.sections(), holds_ptx)) return {};
  const Tables tables{read_line_table(cubin, ".debug_line"), read_line_table(cubin, ".nv_debug_line_sass")};
  std::vector<std::string> modules;
  for (const Elf::Section& section : cubin.sections()) {
    if (holds_ptx(section))
      modules.push_back(with_source_lines(first_copy(cubin.contents(section)), section.name, tables));
  }
  return modules;
}

}  // namespace gridlock::binary
