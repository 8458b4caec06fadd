#include "timeline/chart.h"

#include <algorithm>
#include <tuple>

namespace gridlock::timeline {
namespace {

// The joined bar keeps the first one's block and launch, and the colour of the longer.
void absorb(Bar& bar, const Bar& next) {
  if (next.end - next.start > bar.end - bar.start) {
    bar.kind = next.kind;
    bar.subject = next.subject;
  }
  bar.end = next.end;
  bar.waiting = 0;
  bar.merged += next.merged;
}

void merge_up_to(Chart& chart, Nanoseconds longest) {
  constexpr size_t kNone = SIZE_MAX;
  std::vector<size_t> last_in_lane;
  size_t kept = 0;
  for (const Bar& bar : chart.bars) {
    if (kept == 0 || chart.bars[kept - 1].row != bar.row) last_in_lane.assign(chart.rows[bar.row].lanes, kNone);
    size_t& last = last_in_lane[bar.lane];
    if (last != kNone && bar.state == Bar::State::kDone && chart.bars[last].state == Bar::State::kDone &&
        bar.end - chart.bars[last].start <= longest) {
      absorb(chart.bars[last], bar);
    } else {
      last = kept++;
      chart.bars[last] = bar;
    }
  }
  chart.bars.resize(kept);
}

}  // namespace

void assign_lanes(Chart& chart) {
  std::ranges::sort(chart.bars, [](const Bar& one, const Bar& other) {
    return std::tie(one.row, one.start, one.launch, one.value) <
           std::tie(other.row, other.start, other.launch, other.value);
  });
  std::vector<const Bar*> last;  // by lane
  for (Bar& bar : chart.bars) {
    Row& row = chart.rows[bar.row];
    if (row.lanes == 0) last.clear();
    // The steps of one launch's queue stay in one lane.
    auto lane = bar.kind == Bar::Kind::kQueued ? std::ranges::find(last, bar.launch, &Bar::launch) : last.end();
    if (lane == last.end())
      lane = std::ranges::find_if(last, [&](const Bar* other) { return other->end <= bar.start; });
    if (lane == last.end()) lane = last.insert(lane, nullptr);
    *lane = &bar;
    bar.lane = lane - last.begin();
    row.lanes = last.size();
  }
}

void merge_bars(std::span<Chart> charts, size_t most) {
  const auto count = [&] {
    size_t bars = 0;
    for (const Chart& chart : charts) bars += chart.bars.size();
    return bars;
  };
  for (uint64_t parts = uint64_t{1} << 20; parts > 0 && count() > most; parts /= 2) {
    for (Chart& chart : charts) merge_up_to(chart, chart.end / parts);
  }
}

}  // namespace gridlock::timeline
