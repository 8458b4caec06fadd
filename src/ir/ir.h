// A kernel as one thread runs it: one control-flow graph, with every call inlined.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "abi/barrier.h"
#include "abi/listing.h"
#include "abi/memory_model.h"
#include "abi/names.h"
#include "abi/service.h"
#include "abi/special.h"
#include "support/dim3.h"
#include "support/source_line.h"

namespace gridlock::ir {

enum class Type : uint8_t { kPredicate, k8, k16, k32, k64 };

constexpr unsigned bits(Type type) { return type == Type::kPredicate ? 1 : 4U << static_cast<unsigned>(type); }
constexpr unsigned bytes(Type type) { return (bits(type) + 7) / 8; }
constexpr Type type_of_bytes(unsigned count) { return static_cast<Type>(std::bit_width(count)); }
constexpr Type address_type(abi::Space space) { return abi::has_wide_addresses(space) ? Type::k64 : Type::k32; }

enum class Op : uint8_t {
#define OP(name, trait) k##name,
#include "ir/ops.inc"
#undef OP
};

// In order: everything up to kFloat is a function of one thread's operands.
enum class Trait : uint8_t { kLeaf, kPure, kCommutative, kFloat, kAcrossLanes, kRead, kEffect };

Trait trait(Op op);
std::string_view name(Op op);
inline bool is_pure(Op op) { return trait(op) <= Trait::kFloat; }
constexpr bool is_access(Op op) { return op == Op::kLoad || op == Op::kStore || op == Op::kAtomic; }

enum class Rounding : uint8_t { kNearest, kZero, kDown, kUp };
enum Relation : uint8_t { kEqual = 1, kGreater = 2, kLess = 4, kUnordered = 8 };

using Special = abi::Special;

using ValueId = uint32_t;
using BlockId = uint32_t;
using RegisterId = uint32_t;
using PositionId = uint32_t;
using Values = boost::container::small_vector<ValueId, 4>;
using Blocks = boost::container::small_vector<BlockId, 2>;
inline constexpr uint32_t kNone = ~uint32_t{0};

struct Instruction {
  Op op = Op::kConstant;
  Values operands;
  Values results;
  uint64_t immediate = 0;
  abi::Access access;
  abi::Barrier barrier;
  PositionId position = 0;
};

// With no successor the thread exits. With two, `condition` chooses the first.
struct Block {
  std::vector<Instruction> instructions;
  Blocks successors;
  ValueId condition = kNone;
  PositionId position = 0;  // of the branch
  Blocks predecessors;      // filled in by the passes
};

using Position = abi::Position;

struct ServiceUse {
  std::string name;
  abi::Effect effect = abi::Effect::kPure;
  uint64_t variant = 0;

  bool operator==(const ServiceUse&) const = default;
};

struct LocalVariable {
  uint32_t bytes = 0;
  uint32_t alignment = 1;
};

using SharedVariable = abi::SharedVariable;

// Calls `visit` with a reference to every value that the block uses.
template <class AnyBlock>
void for_each_use(AnyBlock& block, auto visit) {
  for (auto& instruction : block.instructions) {
    for (auto& operand : instruction.operands) visit(operand);
  }
  if (block.successors.size() == 2) visit(block.condition);
}

struct Kernel {
  std::string name;
  Dim3 block_size;
  std::vector<Block> blocks;    // block 0 is the entry, and nothing branches to it
  std::vector<Type> types;      // by ValueId
  std::vector<Type> registers;  // by RegisterId; a register that was never set holds 0
  std::vector<Position> positions;
  std::vector<abi::Statement> listing;     // by PositionId; empty unless the code is counted
  std::vector<std::string> symbols;        // global and constant variables, whose addresses the loader supplies
  std::vector<bool> names_library_header;  // by symbol: it is the file name of an assertion in a library
  std::vector<ServiceUse> services;
  std::vector<LocalVariable> locals;
  std::vector<SharedVariable> shared;
  uint32_t shared_begin = abi::kFirstSharedAddress;  // 0 if the kernel uses the reserved bytes
  uint32_t shared_end = abi::kFirstSharedAddress;    // where dynamic shared memory starts
  uint32_t parameter_bytes = 0;
  uint32_t local_bytes = 0;  // of one thread, once the passes have laid out `locals`

  ValueId new_value(Type type) {
    types.push_back(type);
    return types.size() - 1;
  }
  BlockId new_block() {
    blocks.emplace_back();
    return blocks.size() - 1;
  }
  RegisterId new_register(Type type) {
    registers.push_back(type);
    return registers.size() - 1;
  }
};

// The values that a load or an atomic access returns, or that a store writes.
inline std::span<const ValueId> accessed_values(const Instruction& access) {
  if (access.op != Op::kStore) return {access.results.data(), access.results.size()};
  return {access.operands.data() + 1, access.operands.size() - 1};
}

std::string to_text(const Kernel& kernel);

}  // namespace gridlock::ir
