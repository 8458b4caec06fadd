#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <set>
#include <utility>

#include "report/json.h"
#include "timeline/timeline.h"

namespace gridlock::timeline {
namespace {

using report::json_string;

constexpr std::array kCategories = {"host", "stream", "kernel", "queue", "block"};
constexpr std::array kStates = {"", R"(,"unfinished":true)", R"(,"never_started":true)"};

// Events of one track must nest, so each lane is a track. A viewer's processes are the host and each GPU.
class TraceWriter {
 public:
  void add(const Chart& chart) {
    name_tracks(chart);
    std::vector<std::string> kernels;
    std::vector<std::string> calls;
    std::vector<std::string> places;
    for (const Shape& shape : chart.shapes) kernels.push_back(json_string(shape.kernel));
    for (const Call& call : chart.calls) {
      calls.push_back(json_string(call.name));
      places.push_back(json_string(call.place));
    }
    for (const Bar& bar : chart.bars) {
      begin_event(bar, (bar.kind <= Bar::Kind::kWork ? calls : kernels)[bar.subject]);
      if (bar.kind <= Bar::Kind::kWork) {
        write(R"("from":{})", places[bar.subject]);
        if (bar.value > 0) write(R"(,"bytes":{})", bar.value);
      } else {
        write_launch_arguments(chart, bar);
      }
      out_.append(kStates.at(static_cast<size_t>(bar.state))).append("}}");
    }
    start_ += chart.end;  // each process had GPUs of its own
  }

  std::string text() && { return std::move(out_ += "\n]}\n"); }

 private:
  struct Track {
    int process;
    uint32_t first_thread;
  };

  template <class... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    out_ += fmt::format(format, std::forward<Arguments>(arguments)...);
  }

  void name(std::string_view what, int process, uint32_t thread, const std::string& text) {
    write(R"({}{{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})", std::exchange(separator_, ",\n"),
          what, process, thread, json_string(text));
  }

  void name_tracks(const Chart& chart) {
    const int host = next_process_;
    std::set<int> named;
    tracks_.clear();
    for (const Row& row : chart.rows) {
      const bool is_host = row.kind == Row::Kind::kHost;
      const int process = is_host ? host : host + 1 + static_cast<int>(row.device);
      if (named.insert(process).second) {
        name("process", process, 0,
             fmt::format("{} ({}): {}", chart.process.program, chart.process.id,
                         is_host ? "host" : fmt::format("GPU {}", row.device)));
      }
      next_process_ = std::max(next_process_, process + 1);
      tracks_.push_back({process, next_thread_});
      for (uint32_t lane = 0; lane < row.lanes; ++lane)
        name("thread", process, next_thread_++, row.lanes > 1 ? fmt::format("{}, slot {}", row.name, lane) : row.name);
    }
  }

  void begin_event(const Bar& bar, const std::string& quoted_name) {
    const Nanoseconds start = start_ + bar.start;
    const Nanoseconds length = bar.end - bar.start;
    out_ += fmt::format(
        FMT_COMPILE(R"({}{{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},"args":{{)"),
        separator_, kCategories.at(static_cast<size_t>(bar.kind)), quoted_name, tracks_[bar.row].process,
        tracks_[bar.row].first_thread + bar.lane, start / 1000, start % 1000, length / 1000, length % 1000);
  }

  void write_launch_arguments(const Chart& chart, const Bar& bar) {
    const Shape& shape = chart.shapes[bar.subject];
    const Row& row = chart.rows[bar.row];
    write(R"("launch":{},"device":{},)", bar.launch, row.device);
    if (bar.kind == Bar::Kind::kBlock) return write(R"("block":{},"sm":{})", bar.value, row.number);
    if (bar.kind == Bar::Kind::kQueued) return write(R"("unplaced":{})", bar.value);
    write(R"("grid":[{},{},{}],"threads":{},"registers":{},"shared_bytes":{})", shape.grid.x, shape.grid.y,
          shape.grid.z, shape.needs.threads, shape.needs.registers, shape.needs.shared());
  }

  std::string out_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
  std::string_view separator_ = "\n";
  std::vector<Track> tracks_;  // by row
  int next_process_ = 1;
  uint32_t next_thread_ = 1'000'000;  // Perfetto takes a thread whose number is its process's for the main one
  Nanoseconds start_ = 0;
};

}  // namespace

std::string to_trace(std::span<const Chart> charts) {
  TraceWriter writer;
  for (const Chart& chart : charts) writer.add(chart);
  return std::move(writer).text();
}

}  // namespace gridlock::timeline
