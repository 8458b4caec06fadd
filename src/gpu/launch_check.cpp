#include "gpu/launch_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/advice.h"
#include "gpu/footprint.h"
#include "gpu/topology.h"
#include "support/lanes.h"
#include "support/wording.h"

namespace gridlock::gpu {
namespace {

using Verdict = std::optional<Refusal>;

std::string shape_text(Dim3 size) { return fmt::format("{} x {} x {}", size.x, size.y, size.z); }

bool is_empty(Dim3 size) { return size.x == 0 || size.y == 0 || size.z == 0; }

uint32_t what_is_left(uint32_t limit, uint32_t used) { return limit - std::min(limit, used); }

class Checker {
 public:
  Checker(const Gpu& gpu, const BlockNeeds& needs, const LaunchShape& shape, const KernelLimits& limits)
      : gpu_(gpu), needs_(needs), shape_(shape), limits_(limits) {}

  [[nodiscard]] Verdict block() const {
    const Dim3 size = shape_.block;
    const bool is_one_long_row = size.y == 1 && size.z == 1 && size.x > gpu_.arch.threads_per_block;
    if (is_one_long_row) return threads_within(LaunchRule::kBlockSize, gpu_.arch.threads_per_block, gpu_.name);
    if (Verdict refusal = dimensions(LaunchRule::kBlockSize, "block", size, gpu_.arch.max_block_dim)) return refusal;
    return threads_within(LaunchRule::kBlockSize, gpu_.arch.threads_per_block, gpu_.name);
  }

  [[nodiscard]] Verdict grid() const {
    return dimensions(LaunchRule::kGridSize, "grid", shape_.grid, gpu_.arch.max_grid_dim);
  }

  [[nodiscard]] Verdict launch_bounds() const {
    if (limits_.required_block && shape_.block != *limits_.required_block) {
      return Refusal{LaunchRule::kLaunchBounds,
                     fmt::format("its block is {}, and the kernel was compiled for exactly {}",
                                 shape_text(shape_.block), shape_text(*limits_.required_block)),
                     "launch it with the block size that it was compiled for"};
    }
    return threads_within(LaunchRule::kLaunchBounds, limits_.max_threads.value_or(kUnlimited),
                          "the kernel's __launch_bounds__");
  }

  [[nodiscard]] Verdict parameters() const {
    const uint32_t most = gpu_.arch.max_param_bytes;
    if (needs_.parameter_bytes <= most) return std::nullopt;
    return Refusal{
        LaunchRule::kParameters,
        fmt::format("its parameters take {} bytes, and {} allows {}", needs_.parameter_bytes, gpu_.name, most),
        "pass large arguments through device memory"};
  }

  [[nodiscard]] Verdict shared_memory() const {
    const uint32_t most = usable_shared(gpu_.arch, needs_, gpu_.arch.smem_per_block_optin);
    if (needs_.shared() > most) {
      return Refusal{LaunchRule::kSharedMemory,
                     fmt::format("a block asks for {} of shared memory, and {} allows {}", size_text(needs_.shared()),
                                 gpu_.name, size_text(most)),
                     fmt::format("use at most {} per block", size_text(most))};
    }
    const uint32_t allowed = limits_.max_dynamic_shared.value_or(default_dynamic_shared(gpu_, needs_));
    if (needs_.dynamic_shared <= allowed) return std::nullopt;
    return Refusal{
        LaunchRule::kSharedMemory,
        fmt::format("a block asks for {} of dynamic shared memory, and the kernel's limit is {}",
                    size_text(needs_.dynamic_shared), size_text(allowed)),
        fmt::format("first call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, {})",
                    needs_.dynamic_shared)};
  }

  [[nodiscard]] Verdict resources() const {
    const Occupancy fit = occupancy(gpu_, needs_);
    if (fit.blocks_per_sm > 0) return std::nullopt;
    if (needs_.registers > gpu_.arch.regs_per_thread) {
      return Refusal{LaunchRule::kRegisters,
                     fmt::format("a thread has {} registers, and {} allows {}", needs_.registers, gpu_.name,
                                 gpu_.arch.regs_per_thread),
                     help_to_fit_one()};
    }
    if (fit.under(Resource::kRegisters) == 0) {
      return Refusal{LaunchRule::kRegisters,
                     fmt::format("a block of {} with {} registers each needs more registers than {} gives one block",
                                 counted(needs_.threads, "thread"), needs_.registers, gpu_.name),
                     help_to_fit_one()};
    }
    return Refusal{LaunchRule::kBarriers,
                   fmt::format("it uses {} named barriers, and an SM of {} has {}", needs_.barriers, gpu_.name,
                               gpu_.arch.barriers_per_sm),
                   help_to_fit_one()};
  }

  [[nodiscard]] Verdict cluster() const {
    if (!shape_.cluster) return std::nullopt;
    if (gpu_.arch.max_portable_cluster == 0) {
      return Refusal{LaunchRule::kClusterUnsupported, fmt::format("it has clusters, and {} has none", gpu_.name),
                     "choose a GPU of compute capability 9.0 or later"};
    }
    const Dim3 size = *shape_.cluster;
    const Dim3 grid = shape_.grid;
    if (is_empty(size) || grid.x % size.x != 0 || grid.y % size.y != 0 || grid.z % size.z != 0) {
      return Refusal{
          LaunchRule::kClusterSize,
          fmt::format("its grid of {} is not a whole number of clusters of {}", shape_text(grid), shape_text(size)),
          "round the grid up to a multiple of the cluster's size"};
    }
    const uint32_t most = max_cluster_blocks(gpu_, limits_.non_portable_cluster);
    if (size.volume() <= most) return std::nullopt;
    return Refusal{LaunchRule::kClusterSize,
                   fmt::format("its cluster has {} blocks, and {} allows {}", size.volume(), gpu_.name, most),
                   size.volume() <= max_cluster_blocks(gpu_, true)
                       ? "first set cudaFuncAttributeNonPortableClusterSizeAllowed on the kernel"
                       : fmt::format("use at most {} per cluster", counted(most, "block"))};
  }

  [[nodiscard]] Verdict cooperative() const {
    if (!shape_.cooperative) return std::nullopt;
    if (!gpu_.arch.cooperative_launch) {
      return Refusal{LaunchRule::kCooperativeUnsupported,
                     fmt::format("it is a cooperative launch, and {} has none", gpu_.name),
                     "choose a GPU of compute capability 6.0 or later"};
    }
    const uint64_t most = max_cooperative_grid(gpu_, needs_, shape_.cluster ? shape_.cluster->volume() : 0);
    if (shape_.grid.volume() <= most) return std::nullopt;
    return Refusal{
        LaunchRule::kCooperativeTooLarge,
        fmt::format("a cooperative grid must be resident all at once, but it has {} blocks and {} holds {}",
                    shape_.grid.volume(), gpu_.name, most),
        fmt::format("launch at most {} here; size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor",
                    counted(most, "block"))};
  }

 private:
  [[nodiscard]] Verdict dimensions(LaunchRule rule, std::string_view what, Dim3 size, Dim3 most) const {
    if (is_empty(size)) {
      return Refusal{rule, fmt::format("its {} of {} is empty", what, shape_text(size)),
                     "skip the launch when there is no work"};
    }
    if (size.x <= most.x && size.y <= most.y && size.z <= most.z) return std::nullopt;
    return Refusal{rule,
                   fmt::format("its {} is {}, and {} allows {}", what, shape_text(size), gpu_.name, shape_text(most)),
                   fmt::format("keep each dimension of the {} within its limit", what)};
  }

  [[nodiscard]] Verdict threads_within(LaunchRule rule, uint32_t most, std::string_view whose_limit) const {
    if (needs_.threads <= most) return std::nullopt;
    return Refusal{rule, fmt::format("its block has {} threads, and {} allows {}", needs_.threads, whose_limit, most),
                   fmt::format("use at most {} threads per block", most)};
  }

  [[nodiscard]] std::string help_to_fit_one() const {
    std::vector<std::string> ways;
    for (const Change& change : changes_to_fit(gpu_, needs_, 1)) ways.push_back(target_text(change));
    return fmt::format("use {}", fmt::join(ways, ", or "));
  }

  const Gpu& gpu_;
  const BlockNeeds& needs_;
  const LaunchShape& shape_;
  const KernelLimits& limits_;
};

}  // namespace

std::optional<Refusal> check_launch(const Gpu& gpu, BlockNeeds needs, const LaunchShape& shape,
                                    const KernelLimits& limits) {
  needs.threads = static_cast<uint32_t>(shape.block.volume());  // read only once the dimensions have passed
  const Checker checker(gpu, needs, shape, limits);
  for (const auto check : {&Checker::block, &Checker::grid, &Checker::launch_bounds, &Checker::parameters,
                           &Checker::shared_memory, &Checker::resources, &Checker::cluster, &Checker::cooperative}) {
    if (Verdict refusal = (checker.*check)()) return refusal;
  }
  return std::nullopt;
}

uint32_t default_dynamic_shared(const Gpu& gpu, const BlockNeeds& needs) {
  return what_is_left(usable_shared(gpu.arch, needs, gpu.arch.smem_per_block), needs.static_shared);
}

uint32_t max_dynamic_shared(const Gpu& gpu, const BlockNeeds& needs) {
  return what_is_left(usable_shared(gpu.arch, needs, gpu.arch.smem_per_block_optin), needs.static_shared);
}

uint32_t max_threads_per_block(const Gpu& gpu, uint32_t registers) {
  BlockNeeds needs{.threads = gpu.arch.threads_per_block, .registers = registers};
  while (needs.threads > 0 && occupancy(gpu, needs).blocks_per_sm == 0) {
    needs.threads = what_is_left(needs.threads, kWarpSize);
  }
  return needs.threads;
}

uint32_t max_cluster_blocks(const Gpu& gpu, bool non_portable) {
  const uint32_t allowed = gpu.arch.max_portable_cluster * (non_portable ? 2 : 1);
  return std::min(allowed, std::ranges::max(sm_group_sizes(gpu)));
}

}  // namespace gridlock::gpu
