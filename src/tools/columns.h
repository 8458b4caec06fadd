#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gridlock::tools {

// Rows of cells as aligned lines. `alignment` has a '<' or a '>' for each column.
std::string in_columns(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                       std::string_view indent = "");

}  // namespace gridlock::tools
