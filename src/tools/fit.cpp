#include "tools/fit.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/footprint.h"
#include "support/numbers.h"
#include "support/wording.h"

namespace gridlock::tools {
namespace {

// The most favourable launch: the kernel has opted in to everything, and any shape of block will do.
std::optional<gpu::Refusal> refusal_of(const gpu::Gpu& gpu, const FitQuestion& question) {
  gpu::LaunchShape shape{.block = {question.needs.threads}};
  if (question.cluster_blocks > 0) shape.cluster = shape.grid = {question.cluster_blocks};
  return check_launch(gpu, question.needs, shape,
                      {.max_dynamic_shared = question.needs.dynamic_shared,
                       .max_threads = question.max_threads,
                       .non_portable_cluster = true});
}

Waves waves_of(uint64_t grid, uint64_t resident) {
  const uint64_t count = divide_up(grid, resident);
  return {.count = count, .last = grid - (count - 1) * resident, .idle = count * resident - grid};
}

void note_opt_ins(const gpu::Gpu& gpu, FitQuestion& question) {
  const gpu::BlockNeeds& needs = question.needs;
  if (needs.static_shared > gpu.arch.smem_per_block) {
    question.notes.push_back(fmt::format("nvcc allows {} of static shared memory; make the rest dynamic",
                                         size_text(gpu.arch.smem_per_block)));
  } else if (needs.dynamic_shared > default_dynamic_shared(gpu, needs)) {
    question.notes.emplace_back("this much shared memory needs cudaFuncAttributeMaxDynamicSharedMemorySize");
  }
  if (question.cluster_blocks > gpu.arch.max_portable_cluster) {
    question.notes.emplace_back("this cluster size needs cudaFuncAttributeNonPortableClusterSizeAllowed");
  }
}

// Waves are still counted for a grid that a launch would be refused for.
void note_impossible_grid(const gpu::Gpu& gpu, FitQuestion& question) {
  if (!question.grid) return;
  const uint64_t grid = *question.grid;
  if (question.cluster_blocks > 0 && grid % question.cluster_blocks != 0) {
    question.notes.push_back(fmt::format("a launch needs a whole number of clusters: round the grid up to {}",
                                         divide_up(grid, question.cluster_blocks) * question.cluster_blocks));
  }
  if (grid > gpu.arch.max_grid_dim.x) {
    question.notes.push_back(fmt::format("one dimension of a grid holds at most {} blocks", gpu.arch.max_grid_dim.x));
  }
}

}  // namespace

Fit fit_on(const gpu::Gpu& gpu, FitQuestion question) {
  const gpu::BlockNeeds needs = question.needs;
  const uint32_t cluster = question.cluster_blocks;
  const gpu::Occupancy fitting = occupancy(gpu, needs);
  Fit fit{.gpu = gpu, .question = std::move(question), .occupancy = fitting, .limited_by = fitting.limited_by()};
  fit.refusal = refusal_of(gpu, fit.question);
  if (fit.refusal) {
    if (fitting.blocks_per_sm == 0) fit.changes = changes_to_fit(gpu, needs, 1);
    if (fitting.blocks_per_sm > 0) fit.limited_by.clear();
    fit.occupancy.blocks_per_sm = fit.occupancy.resident_blocks_per_sm = 0;
    return fit;
  }
  const uint32_t slots = block_slots(gpu.arch, cluster);
  fit.occupancy.resident_blocks_per_sm = std::min(fitting.resident_blocks_per_sm, slots);
  fit.resident_blocks = resident_blocks(gpu, needs, cluster);
  fit.cooperative_grid = max_cooperative_grid(gpu, needs, cluster);
  fit.clusters = max_active_clusters(gpu, needs, cluster);
  if (fit.question.grid) fit.waves = waves_of(*fit.question.grid, fit.resident_blocks);
  if (fitting.blocks_per_sm < slots) fit.changes = changes_to_fit(gpu, needs, fitting.blocks_per_sm + 1);
  note_opt_ins(gpu, fit.question);
  note_impossible_grid(gpu, fit.question);
  return fit;
}

}  // namespace gridlock::tools
