#include "analysis/sites.h"

#include "analysis/definitions.h"

namespace gridlock::analysis {

using namespace ir;
using Kind = abi::Site::Kind;

Sites::Sites(const Kernel& kernel, const Loops& loops) {
  for (BlockId block = 0; block < kernel.blocks.size(); ++block) {
    for (const Instruction& instruction : kernel.blocks[block].instructions) {
      abi::Site site{
          .position = instruction.position, .statement = instruction.position, .loop = loops.innermost(block)};
      if (is_access(instruction.op)) {
        const auto values = accessed_values(instruction);
        site.kind = instruction.op == Op::kLoad    ? Kind::kLoad
                    : instruction.op == Op::kStore ? Kind::kStore
                                                   : Kind::kAtomic;
        site.access = instruction.access;
        site.element_bytes = bytes(kernel.types[values[0]]);
        site.elements = values.size();
      } else if (instruction.op == Op::kCall) {
        site.kind = Kind::kService;
        site.service = instruction.immediate;
        site.effect = kernel.services[site.service].effect;
        site.variant = kernel.services[site.service].variant;
      } else if (instruction.op == Op::kMeet) {
        site.kind = Kind::kMeet;
      } else if (instruction.op == Op::kFence) {
        site.kind = Kind::kFence;
        site.access = instruction.access;
        site.variant = instruction.immediate;
      } else if (instruction.op == Op::kMark) {
        site.kind = Kind::kMark;
      } else {
        continue;
      }
      numbers_[&instruction] = sites_.size();
      sites_.push_back(site);
    }
  }
}

std::vector<uint32_t> find_grid_sync_traps(const Kernel& kernel, const Sites& sites) {
  // Debug builds pass the workspace's address through memory, so any trap in a kernel that reads it is a candidate
  // unless its guard plainly comes from elsewhere.
  std::vector<bool> from_workspace(kernel.types.size());
  bool reads_workspace = false;
  std::vector<uint32_t> traps;
  for (const Block& block : kernel.blocks) {
    const auto guarded = [&](BlockId from) {
      while (kernel.blocks[from].successors.size() == 1 && kernel.blocks[from].predecessors.size() == 1) {
        from = kernel.blocks[from].predecessors[0];
      }
      return kernel.blocks[from].successors.size() == 2 && from_workspace[kernel.blocks[from].condition];
    };
    for (const Instruction& instruction : block.instructions) {
      const bool source =
          instruction.op == Op::kSpecial && instruction.immediate == static_cast<uint64_t>(Special::kGridWorkspaceLow);
      reads_workspace |= source;
      const bool reloaded = reads_workspace && instruction.op == Op::kLoad && kernel.local_bytes > 0 &&
                            instruction.access.space != abi::Space::kGlobal &&
                            instruction.access.space != abi::Space::kShared;
      for (const ValueId result : instruction.results) {
        const bool derived = std::ranges::any_of(instruction.operands, [&](ValueId v) { return from_workspace[v]; });
        from_workspace[result] = source || (reloaded && kernel.types[result] == Type::k64) || derived;
      }
      if (instruction.op == Op::kCall && kernel.services[instruction.immediate].name == "trap" &&
          std::ranges::any_of(block.predecessors, guarded)) {
        traps.push_back(sites.of(instruction));
      }
    }
  }
  return traps;
}

}  // namespace gridlock::analysis
