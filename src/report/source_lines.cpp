#include "report/source_lines.h"

#include "support/files.h"
#include "support/text.h"

namespace gridlock::report {

std::vector<std::string> source_lines(const std::string& file, uint32_t first, uint32_t last) {
  std::error_code unreadable;
  if (first == 0 || !std::filesystem::is_regular_file(file, unreadable)) return {};
  const std::string contents = try_read_file(file).value_or("");
  const std::vector<std::string_view> all = pieces_of(contents, '\n');
  std::vector<std::string> lines;
  for (size_t number = first; number <= last && number <= all.size(); ++number) {
    std::string_view line = all[number - 1];
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return lines;
}

}  // namespace gridlock::report
