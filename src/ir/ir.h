// A kernel as one thread runs it: one control-flow graph, with every call inlined.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/barrier.h"
#include "abi/memory_model.h"
#include "abi/service.h"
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

enum class Rounding : uint8_t { kNearest, kZero, kDown, kUp };
enum Relation : uint8_t { kEqual = 1, kGreater = 2, kLess = 4, kUnordered = 8 };

// 32-bit values that never change while a thread lives. X, Y and Z follow each other.
enum class Special : uint8_t {
  kThreadX,
  kThreadY,
  kThreadZ,
  kLane,
  kWarp,  // within the block
  kBlockX,
  kBlockY,
  kBlockZ,
  kGridSizeX,
  kGridSizeY,
  kGridSizeZ,
  kClusterSizeX,
  kClusterSizeY,
  kClusterSizeZ,
  kExplicitCluster,
  kSm,
  kSmCount,
  kWarpsPerSm,
  kGridId,
  kDynamicSharedBytes,
  kGridWorkspaceHigh,  // %envreg1
  kGridWorkspaceLow,   // %envreg2
  kCount,
};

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

// One PTX instruction in one inlined copy of its function.
struct Position {
  uint32_t instruction = 0;  // the same for every copy
  std::string opcode;        // "shfl.sync.bfly.b32"
  SourceLine where;          // the innermost line that the user wrote, not one in a toolkit header
};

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

struct SharedVariable {
  std::string name;
  uint32_t address = 0;
  uint32_t bytes = 0;  // 0: the dynamic array
};

struct Kernel {
  std::string name;
  Dim3 block_size;
  std::vector<Block> blocks;    // block 0 is the entry, and nothing branches to it
  std::vector<Type> types;      // by ValueId
  std::vector<Type> registers;  // by RegisterId; a register that was never set holds 0
  std::vector<Position> positions;
  std::vector<std::string> symbols;  // global and constant variables, whose addresses the loader supplies
  std::vector<ServiceUse> services;
  std::vector<LocalVariable> locals;
  std::vector<SharedVariable> shared;
  uint32_t shared_begin = abi::kFirstSharedAddress;  // 0 if the kernel uses the reserved bytes
  uint32_t shared_end = abi::kFirstSharedAddress;    // where dynamic shared memory starts
  uint32_t parameter_bytes = 0;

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

std::string to_text(const Kernel& kernel);

}  // namespace gridlock::ir
