// Which line a statement is reported at.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/reach.h"
#include "support/source_line.h"

namespace gridlock::lower {

class Positions {
 public:
  explicit Positions(const ptx::Program& program) : program_(program) {}

  // The lines that the user wrote, among the statement's own and those that it was inlined at. The innermost is first.
  std::vector<SourceLine> users_lines(const ptx::ReachedFunction& function, const ptx::Statement& statement);
  // The statement's own line: in a toolkit header or, without line information, in the PTX.
  SourceLine own_line(const ptx::ReachedFunction& function, const ptx::Statement& statement);

 private:
  [[nodiscard]] const std::string* file_of(unsigned module, const ptx::Location& location) const;
  uint32_t line_in_ptx(unsigned module, std::string_view part);

  const ptx::Program& program_;
  std::unordered_map<const std::string*, bool> is_toolkit_;
  std::unordered_map<unsigned, std::vector<const char*>> line_ends_;  // by module
};

}  // namespace gridlock::lower
