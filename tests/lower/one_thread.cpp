#include "lower/one_thread.h"

#include <cstring>
#include <stdexcept>

#include "ir/fold.h"
#include "support/numbers.h"

namespace gridlock::lower {
namespace {

using ir::Op;

// Each local variable lies at its index times this.
constexpr uint64_t kLocalSpacing = 1 << 20;

class Thread {
 public:
  Thread(const ir::Kernel& kernel, uint64_t argument)
      : kernel_(kernel), argument_(argument), values_(kernel.types.size()), registers_(kernel.registers.size()) {
    for (const ir::LocalVariable& variable : kernel.locals) locals_.emplace_back(variable.bytes);
  }

  Trace run() && {
    for (const ir::Block* block = kernel_.blocks.data();;) {
      for (const ir::Instruction& instruction : block->instructions) step(instruction);
      if (block->successors.empty() || !trace_.service.empty()) return std::move(trace_);
      block = &kernel_.blocks[block->successors[block->successors.size() == 2 && values_[block->condition] == 0]];
    }
  }

 private:
  void step(const ir::Instruction& instruction) {
    std::vector<uint64_t> operands;
    for (const ir::ValueId operand : instruction.operands) operands.push_back(values_[operand]);
    if (instruction.op == Op::kSetRegister) {
      registers_[instruction.immediate] = operands[0];
    } else if (instruction.op == Op::kCall) {
      trace_.service = kernel_.services[instruction.immediate].name;
    } else if (instruction.op == Op::kStore && instruction.access.space == abi::Space::kGlobal) {
      trace_.stored.insert(trace_.stored.end(), operands.begin() + 1, operands.end());
    } else if (instruction.op == Op::kStore) {
      const unsigned size = bytes(kernel_.types[instruction.operands[1]]);
      std::memcpy(local(operands[0], size), &operands[1], size);
    } else {
      const ir::Type type = kernel_.types[instruction.results.at(0)];
      values_[instruction.results[0]] = result(instruction, type, operands) & low_bits(bits(type));
    }
  }

  uint64_t result(const ir::Instruction& instruction, ir::Type type, const std::vector<uint64_t>& operands) {
    switch (instruction.op) {
      case Op::kConstant:
        return instruction.immediate;
      case Op::kGetRegister:
        return registers_[instruction.immediate];
      case Op::kLocalAddress:
        return instruction.immediate * kLocalSpacing;
      case Op::kSelect:
        return operands[operands[0] != 0 ? 1 : 2];
      case Op::kLoad: {
        uint64_t value = argument_;
        if (instruction.access.space == abi::Space::kLocal)
          std::memcpy(&value, local(operands[0], bytes(type)), bytes(type));
        return value;
      }
      default:
        return ir::fold(instruction.op, type, kernel_.types[instruction.operands.back()], operands).value();
    }
  }

  std::byte* local(uint64_t address, unsigned size) {
    std::vector<std::byte>& variable = locals_.at(address / kLocalSpacing);
    if (address % size != 0 || address % kLocalSpacing + size > variable.size())
      throw std::out_of_range("local access");
    return &variable[address % kLocalSpacing];
  }

  const ir::Kernel& kernel_;
  uint64_t argument_;
  std::vector<uint64_t> values_;
  std::vector<uint64_t> registers_;
  std::vector<std::vector<std::byte>> locals_;
  Trace trace_;
};

}  // namespace

Trace run_one_thread(const ir::Kernel& kernel, uint64_t argument) { return Thread(kernel, argument).run(); }

}  // namespace gridlock::lower
