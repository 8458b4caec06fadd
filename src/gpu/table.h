#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace gridlock::gpu {

// Tab-separated text whose first line names the columns. It points into the text, and splits a row only on demand.
class Table {
 public:
  class Row {
   public:
    Row(const Table& table, std::string_view line) : table_(&table), cells_(pieces_of(line, '\t')) {}

    std::string_view operator[](std::string_view column) const {
      const auto found = std::ranges::find(table_->columns_, column);
      if (found == table_->columns_.end()) throw std::logic_error("the table has no column " + std::string(column));
      return cells_.at(found - table_->columns_.begin());
    }

   private:
    const Table* table_;
    std::vector<std::string_view> cells_;
  };

  explicit Table(std::string_view text)
      : lines_(pieces_of(trimmed(text), '\n')), columns_(pieces_of(lines_.at(0), '\t')) {}

  [[nodiscard]] size_t size() const { return lines_.size() - 1; }
  Row operator[](size_t index) const { return {*this, lines_.at(index + 1)}; }

 private:
  std::vector<std::string_view> lines_;
  std::vector<std::string_view> columns_;
};

}  // namespace gridlock::gpu
