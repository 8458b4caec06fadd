#include "codegen/runs.h"

#include <algorithm>

#include "support/numbers.h"

namespace gridlock::codegen {
namespace {

using abi::Space;
using ir::Instruction;
using ir::Op;

// Longer runs would hold more vectors than there are registers.
constexpr size_t kMostVectors = 4;
constexpr size_t kMostFields = 8;  // of a struct, where moving them apart costs far more
constexpr size_t kMostScalars = 16;
constexpr int64_t kFarthest = 512;

struct OpenRun {
  std::shared_ptr<Run> run;
  ir::ValueId root;
  int64_t first_offset;  // from the root
};

bool may_overlap(Space a, Space b) { return a == b || a == Space::kGeneric || b == Space::kGeneric; }

std::pair<ir::ValueId, int64_t> split_address(const analysis::Plan& plan, ir::ValueId address) {
  const Instruction& sum = plan.definitions[address];
  const auto offset = sum.op == Op::kAdd ? plan.definitions.constant(sum.operands[1]) : std::nullopt;
  if (!offset) return {address, 0};
  return {sum.operands[0], sign_extend(*offset, bits(plan.kernel.types[address]))};
}

bool can_extend(const analysis::Plan& plan, const OpenRun& open, const Instruction& access, int64_t offset) {
  const Instruction& first = *open.run->members[0].access;
  const auto values = accessed_values(access);
  const ir::Type type = plan.kernel.types[values[0]];
  const bool scalar = access.op == Op::kLoad && plan.divergence.shape(values[0]).is_affine();
  const analysis::Shape& address = plan.divergence.shape(access.operands[0]);
  const bool dense = address.kind != analysis::Shape::Kind::kVarying && std::abs(address.offsets[1]) <= bytes(type);
  const auto is_taken = [&](const Run::Member& member) { return member.offset == offset; };
  return first.op == access.op && first.access == access.access && accessed_values(first).size() == values.size() &&
         plan.kernel.types[accessed_values(first)[0]] == type && std::abs(offset) <= kFarthest &&
         offset % static_cast<int64_t>(bytes(type) * values.size()) == 0 &&
         std::ranges::none_of(open.run->members, is_taken) &&
         (open.run->members.size() + 1) * values.size() <= (scalar  ? kMostScalars
                                                            : dense ? kMostVectors
                                                                    : kMostFields);
}

}  // namespace

std::unordered_map<const Instruction*, std::shared_ptr<Run>> find_runs(
    const analysis::Plan& plan, ir::BlockId block, const std::function<bool(const Instruction&)>& joinable) {
  std::unordered_map<const Instruction*, std::shared_ptr<Run>> runs;
  std::vector<OpenRun> open;
  for (const Instruction& instruction : plan.kernel.blocks[block].instructions) {
    if (trait(instruction.op) < ir::Trait::kRead) continue;
    const bool plain =
        (instruction.op == Op::kLoad || instruction.op == Op::kStore) && instruction.access.order == abi::Order::kWeak;
    if (!plain) open.clear();
    if (!is_access(instruction.op)) continue;

    const auto [root, offset] = split_address(plan, instruction.operands[0]);
    const bool joins = plain && joinable(instruction);
    const auto found = std::ranges::find_if(open, [&](const OpenRun& other) {
      return joins && other.root == root && can_extend(plan, other, instruction, offset - other.first_offset);
    });
    const OpenRun own = found != open.end() ? *found : OpenRun{std::make_shared<Run>(), root, offset};
    if (joins && found == open.end()) open.push_back(own);
    own.run->members.push_back({&instruction, offset - own.first_offset});
    runs[&instruction] = own.run;
    // No access moves past one that may touch the same memory, unless both only read.
    std::erase_if(open, [&](const OpenRun& other) {
      const Instruction& first = *other.run->members[0].access;
      return other.run != own.run && may_overlap(first.access.space, instruction.access.space) &&
             (first.op == Op::kStore || instruction.op == Op::kStore);
    });
  }
  for (const Instruction& instruction : plan.kernel.blocks[block].instructions) {
    if (!runs.contains(&instruction)) continue;
    Run* run = runs.at(&instruction).get();
    const Run::Member leader = instruction.op == Op::kStore ? run->members.back() : run->members.front();
    run->leader = leader.access;
    for (Run::Member& member : run->members) member.offset -= leader.offset;
  }
  return runs;
}

}  // namespace gridlock::codegen
