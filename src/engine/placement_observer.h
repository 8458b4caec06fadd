#pragma once

#include <cstdint>
#include <span>

#include "gpu/gpu.h"

namespace gridlock::engine {

struct Grid;

// What one cluster has done, in ticks of the GPU's clock.
struct Effort {
  uint64_t first = 0;  // how many blocks of its grid were placed before it
  uint64_t work = 0;   // summed over its warps, without turns that only waited
  uint64_t began = 0;
  uint64_t clock = 0;  // the latest that any of its warps has seen
};

// Watches blocks come to SMs and leave them. Every call comes with the engine's lock held.
class PlacementObserver {
 public:
  virtual ~PlacementObserver() = default;

  virtual void arrived(const Grid& grid) = 0;
  // A seed has given it an order, which holds for the blocks that are placed already too.
  virtual void reordered(const Grid& grid) = 0;
  // The grid's next blocks.
  virtual void placed(const Grid& grid, std::span<const gpu::SmId> sms) = 0;
  virtual void ended(const Grid& grid, std::span<const Effort> clusters) = 0;
};

}  // namespace gridlock::engine
