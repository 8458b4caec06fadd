#include "interpreter/interpreter.h"

#include <algorithm>
#include <atomic>
#include <boost/container/flat_map.hpp>
#include <boost/container/static_vector.hpp>
#include <cstring>

#include "interpreter/slots.h"
#include "support/numbers.h"

namespace gridlock::interpreter {
namespace {

using bytecode::Area;
using bytecode::Code;
using bytecode::Step;

// The engine takes about as long over one lane's access as a step takes over a row.
constexpr unsigned kWorkOfALane = 1;

// The blocks at which lanes stand, with the next to run last.
using Pending =
    boost::container::flat_map<ir::BlockId, LaneMask, std::greater<>,
                               boost::container::static_vector<std::pair<ir::BlockId, LaneMask>, kWarpSize>>;

}  // namespace

// One warp, from where it starts or goes on to its next stop.
class Interpreter::Warp {
 public:
  Warp(Interpreter& interpreter, const bytecode::Kernel& kernel, abi::Context& context, std::byte* frame,
       uint32_t number)
      : interpreter_(interpreter), kernel_(kernel), context_(context), frame_(frame), number_(number) {}

  // Each returns the warp's share of an abi::Outcome: 0 if it has exited.
  uint32_t start() {
    active_ = low_bits(std::min(kernel_.threads - number_ * kWarpSize, kWarpSize));
    return run();
  }

  uint32_t go_on() {
    if (header().stop == 0) return 0;
    const bytecode::Kernel::Stop& stop = kernel_.stops[header().stop];
    for (size_t index = 0; index < stop.pending.size(); ++index) {
      if (pending_masks()[index] != 0) pending_[stop.pending[index]] = pending_masks()[index];
    }
    next_ = stop.next_step;
    active_ = header().active;
    // A part that was split off here holds only the pending lanes.
    return active_ != 0 || dispatch() ? run() : leave(0);
  }

 private:
  abi::FrameHeader& header() { return *reinterpret_cast<abi::FrameHeader*>(frame_); }
  LaneMask* pending_masks() { return reinterpret_cast<LaneMask*>(frame_ + sizeof(abi::FrameHeader)); }
  Row& result(const Step& step) { return interpreter_.rows_[step.result]; }
  const Row& operand(const Step& step, size_t index = 0) { return interpreter_.rows_[step.operands[index]]; }

  [[nodiscard]] uint64_t in_last_lane(const Row& row) const { return row[std::bit_width(active_) - 1]; }

  std::byte* writable(Area area) {
    if (area == Area::kFrame) return frame_;
    return area == Area::kVariables ? interpreter_.variables_.data() : reinterpret_cast<std::byte*>(context_.values);
  }

  const std::byte* readable(Area area) {
    if (area == Area::kParameters) return context_.parameters;
    if (area == Area::kSymbols) return reinterpret_cast<const std::byte*>(context_.symbols);
    return area == Area::kSpecials ? reinterpret_cast<const std::byte*>(context_.special) : writable(area);
  }

  uint32_t run() {
    for (;; ++interpreter_.work_) {
      const Step& step = kernel_.steps[next_++];
      if (step.code < bytecode::kFirstStop) {
        perform(step);
      } else if (step.code < bytecode::kFirstJump) {
        if (must_stop(step)) return leave(step.index);
      } else if (!steer(step)) {
        return leave(0);
      }
    }
  }

  void perform(const Step& step) {
    switch (step.code) {
        // clang-format off
      case Code::kCompute: return compute(step, operand(step, 0), operand(step, 1), operand(step, 2), result(step));
      case Code::kConstant: return constant(step);
      case Code::kWarp: return result(step).fill(number_);
      case Code::kActiveMask: return result(step).fill(active_);
      case Code::kBallot: return result(step).fill(mask_of(operand(step)));
      case Code::kReadLane: return read_lane(step);
      case Code::kSpread: return spread(step);
      case Code::kLoad: return load(step.slot, readable(step.area), kernel_.offsets[step.index], step.bits, result(step));
      case Code::kStore: return store(step.slot, writable(step.area), operand(step), kAllLanes);
      case Code::kBlend: return store(step.slot, writable(step.area), operand(step), active_);
      case Code::kStoreLast: return store_word(step, in_last_lane(operand(step)));
      case Code::kStoreVotes: return store_word(step, mask_of(operand(step)) & active_);
      case Code::kAsk: return ask(step);
      case Code::kTell: return context_.observe(&context_, step.immediate, number_, active_);
      case Code::kTally: return tally(step);
      case Code::kCheckMembers: return check_members(step);
      case Code::kFence: return fence(static_cast<abi::Order>(step.immediate));
      default: __builtin_unreachable();
        // clang-format on
    }
  }

  void constant(const Step& step) {
    const abi::Slot whole{.bytes = sizeof step.immediate, .lanes = kWarpSize};
    load(whole, reinterpret_cast<const std::byte*>(&step.immediate), kernel_.offsets[step.index], step.bits,
         result(step));
  }

  // Inactive lanes may name any lane.
  void read_lane(const Step& step) {
    const uint64_t present =
        step.operands[2] == bytecode::kNoRow ? kAllLanes : in_last_lane(operand(step, 2)) | active_;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const unsigned source = operand(step, 1)[lane] % kWarpSize;
      result(step)[lane] = (present & lane_bit(source)) != 0 ? operand(step, 0)[source] : 0;
    }
  }

  // The group's last lane stands in if none of them is active.
  void spread(const Step& step) {
    const unsigned group = step.slot.lanes;
    for (unsigned first = 0; first < kWarpSize; first += group) {
      const unsigned source = first_lane((active_ & kAllLanes << first) | lane_bit(first + group - 1));
      std::fill_n(&result(step)[first], group, operand(step)[source]);
    }
  }

  void store_word(const Step& step, uint32_t word) { std::memcpy(frame_ + step.slot.offset, &word, sizeof word); }

  void ask(const Step& step) {
    interpreter_.work_ += std::popcount(active_) * kWorkOfALane;
    context_.hook(&context_, step.immediate, number_, active_);
  }

  void tally(const Step& step) {
    abi::Tally& own = context_.tallies[step.immediate];
    own.lanes += std::popcount(active_);
    if (--own.left < 0) context_.sample(&context_, step.immediate, number_, active_);
  }

  void check_members(const Step& step) {
    LaneMask missing = 0;
    for (const unsigned lane : EachLane{active_}) missing |= ~operand(step)[lane] & lane_bit(lane);
    if (missing == 0) return;
    context_.values[0] = operand(step);
    context_.hook(&context_, step.immediate, number_, missing);
  }

  static void fence(abi::Order order) {
    std::atomic_thread_fence(order == abi::Order::kSequential ? std::memory_order_seq_cst : std::memory_order_acq_rel);
  }

  bool must_stop(const Step& step) {
    switch (step.code) {
        // clang-format off
      case Code::kStopIfArmed: return (context_.armed_points & abi::point_bit(step.index)) != 0;
      case Code::kMeet: return !meet_here(step);
      case Code::kTurn: return (context_.budget -= static_cast<int64_t>(step.immediate)) < 0;
      default: return true;
        // clang-format on
    }
  }

  bool meet_here(const Step& step) {
    const Row& members = operand(step);
    const LaneMask elsewhere = context_.other_parts | pending_lanes();
    for (const unsigned lane : EachLane{active_}) {
      if ((members[lane] & elsewhere) != 0) return false;
    }
    if (step.immediate != ir::kNone) {
      context_.values[0] = members;
      context_.observe(&context_, step.immediate, number_, active_);
    }
    for (uint64_t& present : *reinterpret_cast<Row*>(frame_ + kernel_.info.meeting_offset)) present &= active_;
    return true;
  }

  // False if no lane is left.
  bool steer(const Step& step) {
    if (step.code == Code::kAbandon) {
      pending_.clear();
      not_taken_ = 0;
    } else if (step.code == Code::kBranch) {
      const LaneMask taken = active_ & mask_of(operand(step));
      if (taken == 0) next_ = step.index;
      if (taken != 0) not_taken_ = std::exchange(active_, taken) ^ taken;
    } else {
      if (step.index != ir::kNone) pending_[step.index] |= active_;
      active_ = std::exchange(not_taken_, 0);  // the other side of a branch follows
      return active_ != 0 || dispatch();
    }
    return true;
  }

  // Goes to the first block at which any lane stands.
  bool dispatch() {
    if (pending_.empty()) return false;
    const auto first = std::prev(pending_.end());
    next_ = kernel_.block_starts[first->first];
    active_ = first->second;
    pending_.erase(first);
    return true;
  }

  [[nodiscard]] LaneMask pending_lanes() const {
    LaneMask all = 0;
    for (const auto& [block, lanes] : pending_) all |= lanes;
    return all;
  }

  uint32_t leave(uint32_t stop) {
    header().stop = stop;
    if (stop == 0) return 0;
    header().active = active_;
    LaneMask* mask = pending_masks();
    for (const ir::BlockId block : kernel_.stops[stop].pending)
      *mask++ = pending_.contains(block) ? pending_[block] : 0;
    return pending_.empty() ? stop : stop | abi::kLanesPending;
  }

  Interpreter& interpreter_;
  const bytecode::Kernel& kernel_;
  abi::Context& context_;
  std::byte* frame_;
  uint32_t number_;
  uint32_t next_ = 0;
  LaneMask active_ = 0;
  LaneMask not_taken_ = 0;
  Pending pending_;
};

abi::Outcome Interpreter::run(const bytecode::Kernel& kernel, abi::Context& context, std::byte* frames, uint32_t first,
                              uint32_t end, bool fresh) {
  if (rows_.size() < kernel.rows) rows_.resize(kernel.rows);
  if (variables_.size() < kernel.variable_bytes) variables_.resize(kernel.variable_bytes);
  abi::Outcome outcome{.all = ~0U, .any = 0};
  for (uint32_t number = first; number < end; ++number, frames += kernel.info.frame_bytes) {
    Warp warp(*this, kernel, context, frames, number);
    const uint32_t stop = fresh ? warp.start() : warp.go_on();
    if (stop != 0) outcome = {outcome.all & stop, outcome.any | stop};
  }
  return outcome;
}

}  // namespace gridlock::interpreter
