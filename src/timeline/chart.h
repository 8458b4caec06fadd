// One process's run as rows of bars: what both the page and the trace show.
#pragma once

#include <span>

#include "report/profile.h"
#include "timeline/events.h"

namespace gridlock::timeline {

using Nanoseconds = uint64_t;

struct Row {
  enum class Kind : uint8_t { kHost, kStream, kQueue, kSm };

  Kind kind = Kind::kHost;
  uint32_t device = 0;  // 0 for the host
  uint32_t number = 0;  // of a thread or stream, in order of appearance; or an SM's own
  std::string name;
  uint32_t lanes = 0;  // the most bars at one moment
};

struct Bar {
  enum class Kind : uint8_t { kCall, kWork, kLaunch, kQueued, kBlock };
  enum class State : uint8_t {
    kDone,
    kUnfinished,  // it was still there at a hang, a fault or the end of the process
    kHeld,        // it never started
  };

  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Nanoseconds waiting = 0;  // of a call or a block: the last so much of it
  uint64_t value = 0;       // a block's index, the blocks in the queue, or a transfer's bytes
  uint32_t subject = 0;     // a call for kCall and kWork, else a shape
  uint32_t launch = 0;
  uint32_t row = 0;
  uint32_t lane = 0;
  uint32_t merged = 1;  // how many bars it stands for
  Kind kind = Kind::kCall;
  State state = State::kDone;
};

// Who waits for whom, at the end of a run that did not finish.
struct WaitGraph {
  struct Node {
    std::string title;
    std::string text;
    SourceLine where;
    std::vector<uint32_t> rows;
  };
  struct Arrow {
    size_t from = 0;
    size_t to = 0;
    std::string text;
  };

  std::vector<Node> nodes;
  std::vector<Arrow> arrows;
};

struct Chart {
  Process process;
  std::vector<Shape> shapes;
  std::vector<const report::Profile*> profiles;  // by shape; null without one
  std::vector<Call> calls;
  std::vector<Row> rows;
  std::vector<Bar> bars;  // by row, then by start
  WaitGraph waits;
  Nanoseconds end = 0;
  uint64_t launches = 0;
  uint64_t launches_as_run = 0;
  bool is_hung = false;
  bool is_cut_short = false;
};

// Sorts the bars, and gives each the first lane of its row that is free.
void assign_lanes(Chart& chart);

// Joins neighbours in each lane, the shortest first, until at most `most` bars are left or no more can be joined.
void merge_bars(std::span<Chart> charts, size_t most);

}  // namespace gridlock::timeline
