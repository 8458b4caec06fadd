#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpu/gpu.h"
#include "gpu/occupancy.h"
#include "gpu/sm.h"

namespace gridlock::gpu {

// A launch that has passed `check_launch`.
struct GridRequest {
  BlockNeeds needs;
  uint64_t blocks = 0;
  uint32_t cluster_blocks = 0;  // 0: no cluster attribute
  int priority = 0;             // lower is more urgent
  bool cooperative = false;
};

// Why a grid's next block is not placed.
struct Obstacle {
  enum class Kind : uint8_t {
    kNone,           // all its blocks are placed
    kNoRoom,         // every SM lacks one of `resources`
    kBehind,         // the grid `behind` comes first, and still has blocks to place
    kSharedSize,     // SMs have room, but an earlier kernel set them up with `sm_shared_size`
    kKernelLimit,    // as many kernels are running as the GPU allows
    kClusterGroups,  // SMs have room, but no one group of them has enough for a whole cluster
    kCooperative,    // there is room for `room` blocks, but a cooperative grid starts whole
  };
  struct Holder {
    GridId grid;
    uint64_t blocks;
  };

  Kind kind = Kind::kNone;
  std::vector<Resource> resources;
  std::vector<Holder> holders;  // every grid with resident blocks, this one included
  GridId behind = 0;
  uint64_t room = 0;
  uint32_t sm_shared_size = 0;  // in bytes, as are the least and the most that this grid accepts
  uint32_t least_shared_size = 0;
  uint32_t most_shared_size = 0;
  // The block would be placed if the exits of warps were noticed. On a real GPU that depends on timing.
  bool fits_after_exits = false;
  // A sentence for each rule behind this answer that is approximate, or was measured on another GPU than this one.
  std::vector<std::string> caveats;
};

// Decides which blocks are on which SM of one GPU. docs/gpu-model.md has the rules. Not thread-safe.
// `add`, `retire`, `remove`, `force` and `notice_exits` can each place blocks of any grid.
class Scheduler {
 public:
  explicit Scheduler(const Gpu& gpu);

  [[nodiscard]] const Gpu& gpu() const { return gpu_; }

  GridId add(const GridRequest& request);
  // Blocks placed so far, retired ones included; always whole clusters.
  [[nodiscard]] uint64_t placed(GridId id) const { return grids_[id].placed; }
  // The SMs of the next `sms.size()` placed blocks, in placement order.
  void take(GridId id, std::span<SmId> sms);
  // The SMs of the blocks that were placed last, none of which may have been taken.
  [[nodiscard]] std::span<const SmId> last_placed(GridId id, size_t count) const {
    return std::span(grids_[id].untaken).last(count);
  }
  // Ends one block on each of `sms`. Each has had `warps_already_exited` warps reported to `warps_exited`.
  void retire(GridId id, std::span<const SmId> sms, uint32_t warps_already_exited = 0);
  // Warps that ended before their block. This places nothing: a later `retire` or `add` notices them.
  void warps_exited(GridId id, SmId sm, uint32_t warps, uint32_t warps_already_exited = 0);
  // Notices every exit now, as a more urgent launch would.
  void notice_exits();
  // The grid has finished, or is aborted with blocks still resident or queued.
  void remove(GridId id);
  // Places that many more blocks, or all that are left, past every limit.
  void force(GridId id, uint64_t blocks);

  [[nodiscard]] Obstacle obstacle(GridId id) const;

 private:
  struct Grid {
    GridRequest request;
    Demand demand;
    uint64_t placed = 0;
    std::vector<SmId> untaken;  // from `taken` on: the SMs of placed blocks that `take` has yet to hand out
    size_t taken = 0;
    uint64_t resident = 0;  // not counted while the grid is alone
    bool has_unnoticed_exits = false;

    [[nodiscard]] uint64_t unplaced() const { return request.blocks - placed; }
    [[nodiscard]] bool has_clusters() const { return request.cluster_blocks > 0; }
    void append(std::span<const SmId> sms);
  };

  // A grid that has had the GPU to itself. Its blocks are in no Sm: they are where the first wave put them,
  // less those that ended with no successor.
  struct Alone {
    GridId id;
    size_t first_wave;
  };

  GridId new_grid(const GridRequest& request);
  void place_alone(GridId id);
  void start_accounting();

  void enqueue(GridId id);
  [[nodiscard]] bool may_start(const Grid& grid) const;
  [[nodiscard]] std::optional<GridId> next_in_line() const;
  void place_waiting();
  void place_on(GridId id, SmId sm);
  void admit(GridId id, SmId sm);
  [[nodiscard]] std::vector<uint32_t> measure_room(const Grid& grid, std::span<const SmId> open) const;
  [[nodiscard]] std::vector<SmId> plan(const Grid& grid, const std::vector<uint32_t>& room) const;

  size_t replace_in_place(GridId id, std::span<const SmId> sms);
  void notice_exits_of(GridId id);
  void notice_all_exits();

  [[nodiscard]] Obstacle find_obstacle(GridId id) const;
  void explain_lack_of_room(const Grid& grid, Obstacle& obstacle) const;

  Gpu gpu_;
  std::vector<std::vector<SmId>> groups_;
  std::vector<SmId> order_;
  std::vector<SmId> lone_sms_;
  std::vector<SmId> first_wave_;  // `order_`, once for each block slot
  std::vector<Sm> sms_;

  std::vector<Grid> grids_;  // by id
  std::vector<GridId> free_ids_;
  std::vector<GridId> live_;
  std::vector<GridId> waiting_;  // those with blocks to place, in the order in which they may
  uint32_t started_ = 0;         // live grids that have placed a block

  std::optional<Alone> alone_;
  std::vector<SmId> vacated_;  // by the grid that is alone
};

}  // namespace gridlock::gpu
