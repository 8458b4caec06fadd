#include "analysis/preemption.h"

#include <algorithm>

namespace gridlock::analysis {
namespace {

// Each point puts what is live there into the frame, which would make a large kernel slow to compile and to run.
constexpr ptrdiff_t kMostPlainPoints = 48;

bool is_visible(const abi::Site& site) {
  if (site.kind == abi::Site::Kind::kService)
    return site.effect == abi::Effect::kMemory || site.effect == abi::Effect::kPoll;
  return site.access.space != abi::Space::kLocal && site.access.space != abi::Space::kParam;
}

}  // namespace

PreemptionPoints::PreemptionPoints(const ir::Kernel& kernel, const Sites& sites, bool preemptible)
    : enabled_(preemptible) {
  if (!enabled_) return;
  for (const ir::Block& block : kernel.blocks) {
    for (const ir::Instruction& instruction : block.instructions) {
      if (!is_access(instruction.op) && instruction.op != ir::Op::kCall) continue;
      const uint32_t number = sites.of(instruction);
      if (const abi::Site& site = sites.all()[number]; is_visible(site))
        points_[&instruction] = {number, site.synchronises()};
    }
  }
  const auto is_plain = [](const auto& entry) { return !entry.second.synchronises; };
  if (std::ranges::count_if(points_, is_plain) > kMostPlainPoints) std::erase_if(points_, is_plain);
}

}  // namespace gridlock::analysis
