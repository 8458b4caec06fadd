#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "device/context.h"
#include "engine/seat.h"
#include "hang/scene.h"

namespace gridlock::hang {

// A hang is named after what would end it. Once it is proved the run is over, so the machine is free to try things that
// no GPU would do. Each experiment says which crowd it released first, if any.
class Experiments : private engine::Observer {
 public:
  struct Admission {
    const Crowd* released = nullptr;
    bool all_tried = false;
    uint64_t too_few = 0;  // resident blocks of the grid
    std::optional<uint64_t> enough;
  };
  struct Reordering {
    const Crowd* released = nullptr;
    device::QueuedOperation operation;  // its `launch` is gone
    std::string kernel;
  };

  Experiments(device::Context& context, const engine::Engine::Pause& pause, std::span<const Crowd> crowds);

  const Crowd* part_lanes();
  // Places the grid's queued blocks past every limit, a few at a time.
  Admission admit_blocks(uint64_t grid_serial);
  Reordering run_queued_work();

 private:
  using Clock = std::chrono::steady_clock;
  enum class Goal : uint8_t { kQuiet, kRelease };
  struct Waiter {
    LaneMask lanes;
    uint32_t loop;
    const Crowd* crowd;
  };

  void stopped(const engine::Block& block, uint32_t warp, const engine::Part& part) override;
  void begin();
  [[nodiscard]] bool has_time() const { return Clock::now() < deadline_; }
  void run_until(Goal goal);
  [[nodiscard]] engine::Grid* find_grid(uint64_t serial);
  void try_last_block(engine::Grid& grid);

  device::Context& context_;
  const engine::Engine::Pause& pause_;
  engine::Dispatcher& dispatcher_;
  engine::Seat& seat_;
  std::multimap<std::pair<const engine::Block*, uint32_t>, Waiter> waiters_;
  const Crowd* released_ = nullptr;
  Clock::time_point deadline_;
};

}  // namespace gridlock::hang
