#pragma once

#include <unordered_map>
#include <vector>

#include "abi/kernel_image.h"
#include "analysis/loops.h"

namespace gridlock::analysis {

// Numbers the instructions that may call the engine.
class Sites {
 public:
  Sites(const ir::Kernel& kernel, const Loops& loops);

  [[nodiscard]] const std::vector<abi::Site>& all() const { return sites_; }
  // ir::kNone for any other instruction.
  [[nodiscard]] uint32_t of(const ir::Instruction& instruction) const {
    const auto found = numbers_.find(&instruction);
    return found == numbers_.end() ? ir::kNone : found->second;
  }

 private:
  std::vector<abi::Site> sites_;
  std::unordered_map<const ir::Instruction*, uint32_t> numbers_;
};

// The trap sites that run when %envreg1 and %envreg2 are zero: how grid.sync() fails in an ordinary launch.
std::vector<uint32_t> find_grid_sync_traps(const ir::Kernel& kernel, const Sites& sites);

}  // namespace gridlock::analysis
