#include "bytecode/rows.h"

#include <ranges>

#include "support/numbers.h"

namespace gridlock::bytecode {

using ir::Op;
using ir::ValueId;

namespace {

abi::Slot engine_row(uint32_t offset, size_t index) {
  return {.offset = static_cast<uint32_t>(offset + index * sizeof(PerLane<uint64_t>)), .bytes = sizeof(uint64_t)};
}

}  // namespace

Rows::Rows(Kernel& out, const analysis::Plan& plan) : out_(out), plan_(plan) {
  out.offsets.emplace_back();
  offsets_[{}] = 0;
}

RowId Rows::make(Step step) {
  step.result = made_++;
  return out_.steps.emplace_back(step).result;
}

uint32_t Rows::offsets_of(ValueId value) {
  const analysis::Shape& shape = plan_.divergence.shape(value);
  if (!shape.is_affine()) return 0;
  const auto [known, is_new] = offsets_.try_emplace(shape.offsets, out_.offsets.size());
  if (is_new) out_.offsets.push_back(shape.offsets);
  return known->second;
}

// A loop's phi always lives in its slot, where machine code puts it only for a yield.
Step Rows::home(ValueId value, Code code) {
  Step step{.code = code, .bits = bits_of(value), .slot = plan_.frame.slot(value), .index = offsets_of(value)};
  if (plan_.frame.has_slot(value)) return step;
  const auto [variable, is_new] = variables_.try_emplace(value, plan_.frame.slot_form(value));
  if (is_new) {
    variable->second.offset = out_.variable_bytes;
    out_.variable_bytes += round_up<uint32_t>(variable->second.size(), sizeof(uint64_t));
  }
  step.area = Area::kVariables;
  step.slot = variable->second;
  return step;
}

void Rows::store(ValueId value, RowId row, Code how) {
  Step step = home(value, how);
  step.operands[0] = row;
  out_.steps.push_back(step);
}

void Rows::define(ValueId value, RowId row) {
  if (plan_.frame.holds(value) || plan_.frame.is_variable(value)) store(value, row);
  known_[value] = row;
}

RowId Rows::leaf(const ir::Instruction& instruction) {
  const ir::Type type = plan_.kernel.types[instruction.results[0]];
  const auto load = [&](Area area, uint32_t stride) {
    const abi::Slot slot{static_cast<uint32_t>(instruction.immediate * stride), static_cast<uint8_t>(bytes(type)),
                         kWarpSize};
    return make({.code = Code::kLoad, .bits = bits_of(instruction.results[0]), .area = area, .slot = slot});
  };
  if (instruction.op == Op::kParameter) return load(Area::kParameters, 1);
  if (instruction.op == Op::kSymbol) return load(Area::kSymbols, sizeof(uint64_t));
  if (static_cast<abi::Special>(instruction.immediate) == abi::Special::kWarp) return make({.code = Code::kWarp});
  return load(Area::kSpecials, sizeof(uint32_t));
}

RowId Rows::compute(const ir::Instruction& pure) {
  Step step{.op = pure.op,
            .bits = bits_of(pure.results[0]),
            .operand_bits = bits_of(pure.operands.back()),
            .immediate = pure.op == Op::kToGeneric ? abi::window(pure.access.space) : pure.immediate};
  for (size_t index = 0; index < step.operands.size(); ++index)
    step.operands[index] = of(pure.operands[std::min(index, pure.operands.size() - 1)]);
  return make(step);
}

RowId Rows::fetch(ValueId value) {
  if (plan_.frame.is_constant(value)) {
    return make({.code = Code::kConstant,
                 .bits = bits_of(value),
                 .index = offsets_of(value),
                 .immediate = plan_.divergence.shape(value).residue});
  }
  if (plan_.definitions.is_leaf(value)) return leaf(plan_.definitions[value]);
  return plan_.frame.is_recomputed(value) ? compute(plan_.definitions[value]) : make(home(value, Code::kLoad));
}

RowId Rows::of(ValueId value) {
  if (const auto known = known_.find(value); known != known_.end()) return known->second;
  const RowId row = fetch(value);
  return known_[value] = row;
}

void Rows::hand_over(std::span<const ValueId> values, Area area, uint32_t offset) {
  for (size_t index = 0; index < values.size(); ++index) {
    const RowId row = of(values[index]);
    out_.steps.push_back(
        {.code = Code::kStore, .area = area, .slot = engine_row(offset, index), .operands = {row, kNoRow, kNoRow}});
  }
}

void Rows::take_back(std::span<const ValueId> values, Area area, uint32_t offset) {
  for (size_t index = 0; index < values.size(); ++index) {
    const ValueId value = values[index];
    RowId row = make({.code = Code::kLoad, .bits = bits_of(value), .area = area, .slot = engine_row(offset, index)});
    if (plan_.divergence.shape(value).is_affine())
      row = make({.code = Code::kSpread, .slot = plan_.frame.slot_form(value), .operands = {row, kNoRow, kNoRow}});
    define(value, row);
  }
}

// Steps only ever skip forwards within a block, so a row is free from its last use in the list on.
void Rows::share_rows() {
  std::vector<RowId> shared(made_, kNoRow);
  std::vector<RowId> free;
  const auto rename = [&](RowId& row) {
    if (row == kNoRow) return;
    if (shared[row] == kNoRow) {
      if (free.empty()) free.push_back(out_.rows++);
      shared[row] = free.back();
      free.pop_back();
    }
    row = shared[row];
  };
  for (Step& step : std::views::reverse(out_.steps)) {
    rename(step.result);
    for (RowId& operand : step.operands) rename(operand);
    if (step.result != kNoRow) free.push_back(step.result);  // only now, so that it is none of the operands
  }
}

}  // namespace gridlock::bytecode
