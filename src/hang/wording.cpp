#include "hang/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "engine/cluster.h"
#include "engine/shared_names.h"
#include "support/ranges_text.h"
#include "support/wording.h"

namespace gridlock::hang {
namespace {

using engine::Part;

template <class T>
T contents(const Spot& spot) {
  T value{};
  std::memcpy(&value, spot.place.storage, std::min<size_t>(spot.bytes, sizeof value));
  return value;
}

std::string value_text(const Spot& spot) {
  constexpr int64_t kLargestDecimal = 1'000'000;
  const auto bits = contents<uint64_t>(spot);
  const int64_t number = sign_extend(bits, 8 * std::min<uint32_t>(spot.bytes, sizeof bits));
  return number > -kLargestDecimal && number < kLargestDecimal ? std::to_string(number) : fmt::format("{:#x}", bits);
}

std::string mbarrier_text(const std::string& name, const Spot& spot) {
  const auto state = contents<abi::Mbarrier>(spot);
  const int64_t bytes = state.bytes;
  std::string text = fmt::format("the mbarrier in {} is in a phase of parity {}, with {} of its {}", name,
                                 state.phase & 1, state.expected - state.pending, counted(state.expected, "arrival"));
  if (bytes > 0) text += fmt::format(" and {} still to be delivered", counted(bytes, "byte"));
  if (bytes < 0) text += fmt::format(" and {} more than were announced", counted(-bytes, "byte"));
  return text + ".";
}

// Each block adds 1 to the word, but block 0 adds 2^31 - (blocks - 1).
std::string grid_barrier_text(const engine::Grid& grid, const Spot& spot) {
  constexpr uint32_t kPhaseBit = 1U << 31;
  const uint32_t count = contents<uint32_t>(spot) % kPhaseBit;
  const uint64_t arrived = count < grid.blocks() ? count : count - (kPhaseBit - grid.blocks());
  return fmt::format(
      "the grid's barrier has {} of its {}; {} exited.", arrived, counted(grid.blocks(), "block"),
      grid.finished == 0 ? "none has" : counted(grid.finished, "block") + (grid.finished == 1 ? " has" : " have"));
}

const Part& part_of(const Wait& wait) {
  return *std::ranges::find_if(wait.block->warps()[wait.warp].parts,
                               [&](const Part& part) { return (part.lanes & wait.lanes) != 0; });
}

std::string meeting_text(const Wait& wait) {
  const Part& part = part_of(wait);
  const auto mask = static_cast<LaneMask>(part.row(wait.info(), 0)[first_lane(wait.lanes)]);
  const LaneMask missing = mask & wait.block->warps()[wait.warp].live_lanes() & ~part.lanes;
  const std::string& opcode = wait.info().positions[wait.position].opcode;
  if (missing == 0)
    return fmt::format("{} has the mask {:#010x} in some lanes, and another in the lanes that it names.", opcode, mask);
  return fmt::format("the mask {:#010x} of {} names {} of warp {}, which will not come.", mask, opcode,
                     engine::lanes_text(missing), wait.warp);
}

std::string cluster_barrier_text(const engine::Cluster& cluster) {
  uint64_t live = 0;
  uint64_t arrived = 0;
  for (const engine::Block& block : cluster.blocks()) {
    for (uint32_t number = 0; !block.finished() && number < block.warps().size(); ++number) {
      const engine::Warp& warp = block.warps()[number];
      live += std::popcount(warp.live_lanes());
      arrived += std::popcount(warp.live_lanes() & warp.cluster_arrived);
    }
  }
  return fmt::format("the cluster's barrier has {} of its {} in phase {}.", arrived, counted(live, "thread"),
                     cluster.barrier_phase());
}

std::string barrier_name(uint32_t id) {
  return id < abi::kBarriersPerBlock ? fmt::format("barrier {}", id)
                                     : fmt::format("warpgroup {}", id - abi::kBarriersPerBlock);
}

std::string block_barrier_text(const Wait& wait) {
  const engine::Block& block = *wait.block;
  const abi::FrameHeader& header = part_of(wait).header();
  uint64_t live = 0;
  uint64_t arrived = uint64_t{block.barrier(header.barrier_id).warps} * kWarpSize;
  uint64_t present = 0;
  std::vector<uint64_t> missing;
  for (uint32_t number = 0; number < block.warps().size(); ++number) {
    for (const Part& part : block.warps()[number].parts) {
      const bool at_barrier = part.state == Part::State::kAtBarrier || part.state == Part::State::kInBarrier;
      const bool here = at_barrier && part.header().barrier_id == header.barrier_id;
      live += std::popcount(part.lanes);
      if (here) present += std::popcount(part.lanes);
      if (here && part.state == Part::State::kAtBarrier) arrived += std::popcount(part.lanes);
      if (!here) missing.push_back(number);
    }
  }
  const bool has_count = header.barrier_threads != 0;
  std::string text =
      fmt::format("{} has {} of the {} that it expects", barrier_name(header.barrier_id), has_count ? arrived : present,
                  counted(has_count ? header.barrier_threads : live, "thread"));
  if (has_count) text += fmt::format(" in phase {}", block.barrier(header.barrier_id).phase);
  if (!missing.empty()) text += fmt::format("; not here: threads of {}", numbered("warp", missing));
  const uint64_t exited = block.grid().launch.needs.threads - live;
  return has_count && exited > 0 ? fmt::format("{}; exited: {}.", text, counted(exited, "thread")) : text + ".";
}

}  // namespace

const Spot* main_spot(const Wait& wait) {
  const auto rating = [&](const Spot& spot) {
    return std::pair(wait.info().sites[spot.site].observes(), spot.place.space == abi::Space::kGlobal);
  };
  return wait.watched.empty() || wait.endless ? nullptr : &*std::ranges::max_element(wait.watched, {}, rating);
}

bool has_unbalanced_bytes(const Spot& spot) {
  const auto state = contents<abi::Mbarrier>(spot);
  return state.pending == 0 && state.bytes != 0;
}

bool is_mbarrier(const Wait& wait, const Spot& spot) {
  return wait.info().sites[spot.site].effect == abi::Effect::kPoll;
}

bool is_grid_barrier(const Wait& wait, const Spot& spot) {
  const engine::Launch& launch = wait.block->grid().launch;
  return launch.cooperative && spot.place.address == launch.workspace + sizeof(uint32_t);
}

std::string watched_text(const Wait& wait, const Spot& spot, const engine::Machine& machine) {
  const engine::Grid& grid = wait.block->grid();
  if (is_grid_barrier(wait, spot)) return grid_barrier_text(grid, spot);
  const bool shared = spot.place.space == abi::Space::kShared;
  const std::string name =
      shared ? describe_shared(grid, spot.place.address) : machine.memory.describe(spot.place.address);
  if (is_mbarrier(wait, spot)) return mbarrier_text(name, spot);
  std::string text = fmt::format("{} is {}, and nothing that is running can change it.", name, value_text(spot));
  if (const auto writer = machine.last_writers.find(spot.place.storage);
      writer && (!shared || writer->block == grid.launch.grid.index_of(wait.block->place()))) {
    return text + fmt::format(" Last written by block {} at {}.", writer->block, line_text(writer->position->where));
  }
  return text;
}

std::string blocked_text(const Wait& wait) {
  const abi::Stop& stop = wait.info().stops[wait.stop];
  if (stop.kind == abi::Stop::Kind::kPreempt) return "only the schedule holds them up.";
  if (stop.kind == abi::Stop::Kind::kMeet) return meeting_text(wait);
  return stop.barrier.kind == abi::BarrierKind::kClusterWait ? cluster_barrier_text(wait.block->cluster())
                                                             : block_barrier_text(wait);
}

}  // namespace gridlock::hang
