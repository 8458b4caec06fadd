#pragma once

#include <unordered_map>

#include "analysis/sites.h"

namespace gridlock::analysis {

// The instructions before which a seeded schedule may stop a warp: those that other warps can see.
class PreemptionPoints {
 public:
  // There are none unless the kernel is to be `preemptible`.
  PreemptionPoints(const ir::Kernel& kernel, const Sites& sites, bool preemptible);

  // Then the kernel's start is one too.
  [[nodiscard]] bool enabled() const { return enabled_; }
  [[nodiscard]] bool contains(const ir::Instruction& instruction) const { return points_.contains(&instruction); }
  [[nodiscard]] uint32_t site_of(const ir::Instruction& instruction) const { return points_.at(&instruction).site; }
  // May the lanes that are elsewhere go ahead, while those here are held?
  [[nodiscard]] bool may_split_at(const ir::Instruction& instruction) const {
    return contains(instruction) && points_.at(&instruction).synchronises;
  }

 private:
  struct Point {
    uint32_t site;
    bool synchronises;
  };

  bool enabled_;
  std::unordered_map<const ir::Instruction*, Point> points_;
};

}  // namespace gridlock::analysis
