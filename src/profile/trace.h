// What the warps of a sampled block did, for the model to run again.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profile/stretch.h"

namespace gridlock::profile {

// Some sectors of one line of memory.
struct Line {
  uint64_t number : 60;
  uint64_t sectors : 4;
};

struct Request {
  enum class Kind : uint8_t { kGlobal, kLocal, kShared, kConstant, kChannel };
  static constexpr uint32_t kNoSignal = ~uint32_t{0};

  uint32_t statement = 0;
  Kind kind = Kind::kGlobal;
  bool writes = false;
  float cycles = 0;        // of L1 and shared memory, or of the constant cache
  float more_latency = 0;  // of an atomic that has to try again
  uint32_t first_line = 0;
  uint32_t end_line = 0;
  uint32_t burst_bytes = 0;  // as L2Contents was told

  // A channel is an mbarrier, or a barrier with a thread count. Its signals are numbered as they were given.
  uint32_t channel = 0;
  uint32_t signal = kNoSignal;
  uint32_t awaited = 0;  // the signals that the warp had seen when it went on
};

struct WarpTrace {
  struct Step {
    uint32_t segment = 0;
    uint32_t first_request = 0;
  };
  // The steps from `first_step` on, as one stretch.
  struct Leg {
    const Stretch* stretch = nullptr;
    uint32_t first_step = 0;
    float work = 0;
    bool jumps = false;  // at its end
  };

  std::vector<Step> steps;
  std::vector<Request> requests;  // within a step, by statement
  std::vector<Line> lines;
  std::vector<Leg> legs;

  // Makes the legs, once the steps are complete.
  void join_steps(const Code& code, Stretches& stretches);
  [[nodiscard]] std::span<const Request> requests_of(uint32_t step, uint32_t statement) const;
  [[nodiscard]] std::span<const Line> lines_of(const Request& request) const {
    return std::span(lines).subspan(request.first_line, request.end_line - request.first_line);
  }
};

// Work is counted in instructions issued, without those of loops that only wait.
inline constexpr double kWorkOfAnExit = 1;
inline double work_of(const Segment& segment) { return segment.waits ? 0 : segment.issues; }

struct BlockTrace {
  std::vector<WarpTrace> warps;
  std::vector<uint32_t> signals;  // how many, by channel
  double traced_work = 0;
  double work = 0;  // also of what came after the traces were full
  double least_cycles = 0;
};

}  // namespace gridlock::profile
