#pragma once

#include <span>
#include <utility>

#include "abi/kernel_image.h"
#include "engine/buffer.h"
#include "engine/repetition.h"

namespace gridlock::engine {

// Lanes of a warp that move together, and their frame. A warp is one part until its lanes wait for each other.
struct Part {
  enum class State : uint8_t {
    kReady,
    kYielded,
    kAtMeeting,
    kAtBarrier,  // until the rest of its warp is there too
    kInBarrier,
    kInClusterBarrier,
    kHeld,  // at a preemption point, by a seeded schedule
  };
  // What a part that yielded seems to be doing.
  enum class Pace : uint8_t {
    kBusy,
    kIdling,   // its registers repeat, but it reads memory that the engine does not see
    kPaced,    // it reads the same each time, and counts or watches the clock
    kWaiting,  // everything repeats
  };

  std::byte* frame = nullptr;
  Buffer own_frame;  // unless it is the one that its block provides
  LaneMask lanes = 0;
  State state = State::kReady;
  Pace pace = Pace::kBusy;
  int64_t budget = 0;

  // Since its last yield.
  uint64_t seen = 0;
  bool read_deadline = false;
  // Over its yields.
  Repetition reads;
  Repetition everything;
  uint32_t last_loop = abi::kNoLoop;
  LaneMask last_active = 0;

  [[nodiscard]] abi::FrameHeader& header() const { return *reinterpret_cast<abi::FrameHeader*>(frame); }
  [[nodiscard]] const abi::Stop& stop(const abi::KernelInfo& info) const { return info.stops[header().stop]; }
  // By the entries of Stop::pending.
  [[nodiscard]] std::span<LaneMask> pending(const abi::KernelInfo& info) const {
    return {reinterpret_cast<LaneMask*>(&header() + 1), stop(info).pending.size()};
  }
  [[nodiscard]] LaneMask pending_lanes(const abi::KernelInfo& info) const;
  [[nodiscard]] PerLane<uint64_t>& row(const abi::KernelInfo& info, size_t index) const {
    return reinterpret_cast<PerLane<uint64_t>*>(frame + info.meeting_offset)[index];
  }
  [[nodiscard]] uint64_t value(abi::Slot slot, unsigned lane) const;
  // The bits of a carried value that matter to its loop.
  [[nodiscard]] uint64_t value(const abi::Loop::Carried& carried, unsigned lane) const {
    return value(carried.slot, lane) & low_bits(carried.bits);
  }

  // Moves `leaving` into a new part with a copy of the frame.
  [[nodiscard]] Part split_off(const abi::KernelInfo& info, LaneMask leaving);
  // Takes over the lanes of `other`, if both stand at one stop and agree in what a part holds only once.
  [[nodiscard]] bool try_merge(const abi::KernelInfo& info, const Part& other);
};

}  // namespace gridlock::engine
