#pragma once

#include <map>
#include <unordered_map>

#include "analysis/plan.h"
#include "bytecode/bytecode.h"

namespace gridlock::bytecode {

// Knows where each IR value is, and adds the steps that bring it into a row.
class Rows {
 public:
  Rows(Kernel& out, const analysis::Plan& plan);

  // Adds a step that has a result, and returns its row.
  RowId make(Step step);
  RowId of(ir::ValueId value);
  RowId compute(const ir::Instruction& pure);
  void define(ir::ValueId value, RowId row);
  // Writes the place of a value that outlives its block.
  void store(ir::ValueId value, RowId row, Code how = Code::kStore);

  // These move values to and from the rows that the engine reads, which start at `offset` in `area`.
  void hand_over(std::span<const ir::ValueId> values, Area area, uint32_t offset = 0);
  void take_back(std::span<const ir::ValueId> values, Area area, uint32_t offset = 0);

  // At the start of a block, and after a stop.
  void forget() { known_ = {}; }
  // For steps that may be skipped, whose rows are not to be had afterwards.
  void aside(const auto& add_steps) {
    const RowId before = made_;
    add_steps();
    std::erase_if(known_, [&](const auto& known) { return known.second >= before; });
  }
  // Until then each result has a row of its own.
  void share_rows();

 private:
  [[nodiscard]] uint8_t bits_of(ir::ValueId value) const { return ir::bits(plan_.kernel.types[value]); }
  uint32_t offsets_of(ir::ValueId value);
  Step home(ir::ValueId value, Code code);
  RowId fetch(ir::ValueId value);
  RowId leaf(const ir::Instruction& instruction);

  Kernel& out_;
  const analysis::Plan& plan_;
  std::unordered_map<ir::ValueId, RowId> known_;
  std::unordered_map<ir::ValueId, abi::Slot> variables_;
  std::map<PerLane<int64_t>, uint32_t> offsets_;
  RowId made_ = 0;
};

}  // namespace gridlock::bytecode
