#include "engine/steering.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/fault.h"

namespace gridlock::engine {
namespace {

using schedule::Arrangement;
using schedule::Decision;
using schedule::Kind;

// Far more than any GPU holds at once, so the order of the rest could add nothing.
constexpr uint64_t kMostReordered = 1 << 16;
// After so many preemption points a warp is held ever more rarely, so that a long loop stays fast.
constexpr uint64_t kPointsAtFullChance = 16;
// Each release costs every parked cluster a turn, so more holds than this go half at a time.
constexpr size_t kMostReleasedSingly = 16;

// A library's template arguments can fill a page.
std::string name_of(const Launch& launch) {
  constexpr size_t kLongestName = 60;
  const std::string& name = launch.program->origin().name;
  return name.size() > kLongestName ? name.substr(0, name.find('<')) : name;
}

std::string launch_text(const Grid& grid) {
  return fmt::format("{} (launch {})", name_of(grid.launch), grid.serial + 1);
}

std::string order_text(Arrangement arrangement, std::string_view thing) {
  switch (arrangement.form) {
      // clang-format off
    case Arrangement::Form::kReversed: return "in reverse order";
    case Arrangement::Form::kOneLast: return fmt::format("with {} {} last", thing, arrangement.detail);
    default: return "in a shuffled order";
      // clang-format on
  }
}

// Cooperative groups' tiles of several warps count on one lane's release going ahead of the other lanes' next load. On
// a GPU it does: the release is one predicated instruction.
bool lanes_may_part_at(const abi::Site& site) {
  return site.synchronises() && site.access.order != abi::Order::kRelease;
}

uint64_t number_of(const Block& block) { return block.grid().launch.grid.index_of(block.place()); }

}  // namespace

Steering::Steering(Dispatcher& dispatcher, const schedule::Policy& policy, const Machine& machine)
    : dispatcher_(dispatcher), policy_(policy), lockstep_(machine.lockstep), narrator_(policy) {}

// Every launch on its way is at the head of its stream, so any order of them is one that CUDA allows.
void Steering::send(Launch launch) {
  std::deque<Launch>& queue = dispatcher_.on_their_way_;
  const size_t ahead = std::ranges::count_if(queue, [&](const Launch& other) { return other.issued <= launch.issued; });
  const auto place = [&](Decision decision) { return decision.draw % ahead; };
  const auto describe = [&](Decision decision) {
    return fmt::format("{} reaches the GPU before {}, which was launched first", name_of(launch),
                       name_of(queue[place(decision)]));
  };
  ++sent_;
  const auto overtakes = ahead == 0 ? std::nullopt : decide(Kind::kOvertake, {sent_}, describe);
  queue.insert(queue.begin() + (overtakes ? place(*overtakes) : ahead), std::move(launch));
}

void Steering::receive_next() {
  dispatcher_.receive_next();
  follow_grids();
}

void Steering::receive_due() {
  while (!dispatcher_.on_their_way_.empty()) {
    if (std::exchange(arrival_of_, dispatcher_.grids_added_) != dispatcher_.grids_added_)
      arrival_ = Arrival::kUndecided;
    if (!dispatcher_.grids().empty()) {
      const auto arrives = [&](Kind kind, std::string_view when) {
        const Launch& next = dispatcher_.on_their_way_.front();
        return decide(kind, {arrival_of_},
                      [&](Decision) { return fmt::format("{} reaches the GPU {}", name_of(next), when); });
      };
      if (arrival_ == Arrival::kUndecided) {
        arrival_ = arrives(Kind::kLateGrid, "only when the kernels already there can do no more") ? Arrival::kLate
                   : arrives(Kind::kEarlyGrid, "right behind the kernel before it")               ? Arrival::kEarly
                                                                                                  : Arrival::kOnTime;
      }
      if (arrival_ == Arrival::kLate || (arrival_ == Arrival::kOnTime && dispatcher_.now() < dispatcher_.next_arrival_))
        return;
    }
    receive_next();
  }
}

// Keeps a course for each grid, and its placed clusters in a heap, the next to start on top.
void Steering::follow_grids() {
  std::list<Grid>& grids = dispatcher_.grids();
  if (std::erase_if(courses_, [&](const auto& entry) {
        return std::ranges::count(grids, entry.first, &Grid::serial) == 0;
      }) > 0) {
    for (std::vector<Hold>* holds : {&holds_, &switches_})
      std::erase_if(*holds, [&](const Hold& hold) { return !courses_.contains(hold.grid); });
  }
  for (Grid& grid : grids) {
    if (!courses_.contains(grid.serial)) courses_.emplace(grid.serial, plan_course(grid));
    const Arrangement start = courses_.at(grid.serial).start;
    const uint64_t unit = grid.cluster_size().volume();
    gpu::Scheduler& scheduler = *grid.scheduler;
    for (; grid.taken < scheduler.placed(grid.id); grid.taken += unit) {
      scheduler.take(grid.id, grid.returned.emplace_back(Batch{grid.taken, std::vector<gpu::SmId>(unit)}).sms);
      std::ranges::push_heap(grid.returned, std::greater(),
                             [&](const Batch& batch) { return start.rank(batch.first / unit); });
    }
  }
}

Steering::Course Steering::plan_course(Grid& grid) const {
  const auto arrange = [&](Kind kind, uint64_t count, std::string_view thing, std::string_view deed) {
    const auto describe = [&](Decision decision) {
      return fmt::format("the {}s of {} {} {}", thing, launch_text(grid), deed,
                         order_text(policy_.arrange(decision, count), thing));
    };
    const auto decision = count > 1 ? decide(kind, {grid.serial}, describe) : std::nullopt;
    return decision ? policy_.arrange(*decision, count) : Arrangement{};
  };
  const std::string_view unit = grid.cluster_size().volume() > 1 ? "cluster" : "block";
  const uint64_t units = grid.blocks() / grid.cluster_size().volume();
  const uint64_t reordered = std::min(units, kMostReordered);
  const Arrangement placement = arrange(Kind::kPlacement, reordered, unit, "are placed");
  if (placement.form != Arrangement::Form::kInOrder) {
    grid.order = placement.first(reordered);
    if (dispatcher_.observer_ != nullptr) dispatcher_.observer_->reordered(grid);
  }

  const uint32_t warps = grid.program().warps();
  const auto describe_late = [&](Decision decision) {
    return fmt::format("block {} of {} starts late", policy_.victim(decision, grid.blocks()), launch_text(grid));
  };
  return {.start = arrange(Kind::kStart, units, unit, "start"),
          .warps = arrange(Kind::kWarps, warps, "warp", "take turns").first(warps),
          .points = policy_.armed_points(grid.serial) | abi::point_bit(abi::kStartPoint),
          .late_block = decide(Kind::kLateBlock, {grid.serial}, describe_late)};
}

bool Steering::assign(Assignment& assignment, Processor& processor) {
  follow_grids();
  receive_due();
  // The others' turn includes the first one of each block that has been placed.
  if (std::ranges::all_of(dispatcher_.grids(), [](const Grid& grid) { return grid.returned.empty(); }))
    release(switches_, switches_.size());
  const bool resumes = dispatcher_.has_eager_cluster();
  const bool starts = !(resumes && dispatcher_.parked_first_) && assign_unstarted(assignment);
  if (!starts && !resumes) return false;
  if (!starts) dispatcher_.assign_parked(assignment, 0);
  dispatcher_.parked_first_ = starts;

  course_ = &courses_.at(assignment.grid->serial);
  processor.steering = this;
  processor.armed_points = course_->points;
  if (policy_.has_listener() && processor.observer() == nullptr)
    processor.set_mode({.observer = &narrator_, .traced = true});
  return true;
}

bool Steering::assign_unstarted(Assignment& assignment) {
  const auto started = [](const Grid& grid) {
    return grid.returned.empty() || grid.fault ? kNever
                                               : grid.taken - grid.returned.size() * grid.cluster_size().volume();
  };
  const auto grid = std::ranges::min_element(dispatcher_.grids(), {}, started);
  if (grid == dispatcher_.grids().end() || started(*grid) == kNever) return false;
  const Arrangement start = courses_.at(grid->serial).start;
  const uint64_t unit = grid->cluster_size().volume();
  std::ranges::pop_heap(grid->returned, std::greater(),
                        [&](const Batch& batch) { return start.rank(batch.first / unit); });
  dispatcher_.hand_out(assignment, *grid);
  assignment.batch = std::move(grid->returned.back());
  grid->returned.pop_back();
  return true;
}

Steering::Verdict Steering::at_start(Block& block, uint32_t warp) {
  const std::optional<Decision>& late = course_->late_block;
  if (!late || policy_.victim(*late, block.grid().blocks()) != number_of(block)) return Verdict::kGoOn;
  hold(*late, block, warp);
  return Verdict::kHold;
}

Steering::Verdict Steering::at_point(Block& block, uint32_t warp, const Part& part) {
  if (part.header().stop == abi::kStartPoint) return at_start(block, warp);
  const Grid& grid = block.grid();
  const abi::Stop& stop = part.stop(grid.info());
  // A part that waits has given up its place already.
  if (part.pace != Part::Pace::kBusy && grid.info().encloses(part.last_loop, stop.loop)) return Verdict::kGoOn;

  const uint64_t passed = block.warp(warp).points_passed++;
  const auto holds = [&](Kind kind, std::string_view how) {
    const auto describe = [&](Decision) {
      return fmt::format("{} {} before {}", actor_text(block, warp, part.header().active), how,
                         line_text(grid.info().positions[stop.position].where));
    };
    const auto decision =
        decide(kind, {grid.serial, number_of(block), warp, passed}, describe, 1 + passed / kPointsAtFullChance);
    if (decision) hold(*decision, block, warp);
    return decision.has_value();
  };
  const bool may_split =
      !lockstep_ && part.pending_lanes(grid.info()) != 0 && lanes_may_part_at(grid.info().sites[stop.site]);
  if (may_split && holds(Kind::kLanes, "falls behind the rest of its warp")) return Verdict::kHoldLanes;
  return holds(Kind::kHold, "is held up") || holds(Kind::kSwitch, "pauses") ? Verdict::kHold : Verdict::kGoOn;
}

void Steering::hold(Decision decision, Block& block, uint32_t warp) {
  (decision.kind == Kind::kSwitch ? switches_ : holds_).push_back({decision.draw, block.grid().serial, &block, warp});
  if (policy_.has_listener()) narrator_.held(decision, block, warp);
}

// Releases the last `count`. A warp with several held parts has a hold for each.
void Steering::release(std::vector<Hold>& holds, size_t count) {
  if (count == 0) return;
  follow_grids();  // a fault may have ended the grids of some
  for (; count > 0 && !holds.empty(); --count, holds.pop_back()) {
    auto& parts = holds.back().block->warp(holds.back().warp).parts;
    std::ranges::find(parts, Part::State::kHeld, &Part::state)->state = Part::State::kReady;
  }
  dispatcher_.stir();
}

bool Steering::release_some() {
  const bool launch_is_next = holds_.empty() || arrival_ != Arrival::kLate;
  if (!dispatcher_.on_their_way_.empty() && launch_is_next) {
    receive_next();
    return true;
  }
  if (holds_.empty()) return false;
  std::ranges::sort(holds_, std::greater(), &Hold::rank);
  // The warps of a late block go together.
  const auto alike = static_cast<size_t>(std::ranges::count(holds_, holds_.back().rank, &Hold::rank));
  release(holds_, std::max(alike, holds_.size() > kMostReleasedSingly ? holds_.size() / 2 : 1));
  return true;
}

void Steering::release_all() {
  while (!dispatcher_.on_their_way_.empty()) receive_next();
  release(holds_, holds_.size());
  release(switches_, switches_.size());
}

}  // namespace gridlock::engine
