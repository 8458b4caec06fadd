#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu/catalogue.h"
#include "gpu/scheduler.h"
#include "gpu/table.h"
#include "support/files.h"

namespace gridlock::gpu {

// One file of tests/recordings/h100.
class Recording {
 public:
  struct Row {
    Table::Row cells;
    size_t line;

    [[nodiscard]] std::string_view text(std::string_view column) const { return cells[column]; }
    [[nodiscard]] int integer(std::string_view column) const { return whole_number<int>(cells[column]).value(); }
    uint32_t operator[](std::string_view column) const { return whole_number<uint32_t>(cells[column]).value(); }

    [[nodiscard]] std::vector<uint32_t> list(std::string_view column, char separator = ',') const {
      std::vector<uint32_t> numbers;
      for (const auto piece : pieces_of(cells[column], separator))
        numbers.push_back(whole_number<uint32_t>(piece).value());
      return numbers;
    }
  };

  explicit Recording(const std::string& name)
      : text_(read_file(GRIDLOCK_SOURCE_DIR "/tests/recordings/h100/" + name + ".tsv")), table_(text_) {
    for (size_t i = 0; i < table_.size(); ++i) rows_.push_back({table_[i], i + 2});
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  [[nodiscard]] auto begin() const { return rows_.begin(); }
  [[nodiscard]] auto end() const { return rows_.end(); }
  [[nodiscard]] size_t size() const { return rows_.size(); }

  // The rows in runs, each of which begins where `counter` is 0.
  [[nodiscard]] std::vector<std::vector<Row>> runs(std::string_view counter) const {
    std::vector<std::vector<Row>> all;
    for (const Row& row : rows_) {
      if (row[counter] == 0) all.emplace_back();
      all.back().push_back(row);
    }
    return all;
  }

 private:
  std::string text_;
  Table table_;
  std::vector<Row> rows_;
};

inline const Gpu& h100() {
  static const Gpu gpu = find_gpu("h100");
  return gpu;
}

inline std::vector<SmId> take(Scheduler& scheduler, GridId grid, uint64_t blocks) {
  std::vector<SmId> sms(blocks);
  scheduler.take(grid, sms);
  return sms;
}

}  // namespace gridlock::gpu
