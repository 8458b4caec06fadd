#include "checks/race_wording.h"

#include <fmt/core.h>

#include "binary/symbols.h"

namespace gridlock::checks {
namespace {

struct Side {
  const Task& task;
  const Record& record;
  unsigned lane;

  [[nodiscard]] bool is_asynchronous() const { return record.actor != kThreads; }
  [[nodiscard]] std::string work() const { return task.program ? task.program->origin().name : task.call.name; }

  [[nodiscard]] std::string who(bool names_kernel) const {
    if (!task.program) return work();
    const Dim3 size = task.program->origin().block_size;
    return fmt::format("{}thread {} of block {}{}", is_asynchronous() ? "an asynchronous copy by " : "",
                       place_text(size.place_of(record.warp * kWarpSize + lane), size),
                       place_text(task.grid.place_of(record.block), task.grid), names_kernel ? " in " + work() : "");
  }

  [[nodiscard]] std::string_view verb() const {
    if (!record.writes) return "reads";
    const bool updates = task.program && task.program->info().sites[record.site].kind == abi::Site::Kind::kAtomic;
    return updates ? "atomically updates" : "writes";
  }
};

std::string missing_wait(const Record& copy) {
  const std::string_view wait = copy.actor == kCopies          ? "cp.async.wait_group, or the pipeline's wait"
                                : copy.actor >= kFirstMbarrier ? "a wait on its mbarrier"
                                                               : "cp.async.bulk.wait_group";
  return fmt::format(
      "a copy may use its memory until it is complete. Put {} before the other access, and then a barrier if that is "
      "in a thread that did not wait.",
      wait);
}

std::string missing_order(const Side& earlier, const Side& later) {
  if (earlier.record.strong && later.record.strong)
    return "the scope of one of these atomic accesses leaves out the other's thread. Give both a wider scope.";
  if (&earlier.task != &later.task) {
    return "they are in different streams, and nothing orders those. Record an event after the first and make the "
           "other stream wait for it with cudaStreamWaitEvent, or use one stream.";
  }
  if (earlier.is_asynchronous()) return missing_wait(earlier.record);
  if (earlier.record.block != later.record.block) {
    const bool one_cluster = later.task.cluster_of(earlier.record.block) == later.task.cluster_of(later.record.block);
    if (one_cluster) return "they are in different blocks of one cluster. Put cluster.sync() between them.";
    return "they are in different blocks. Use atomics or separate launches, or hand over through a flag or a lock, "
           "with "
           "__threadfence() both before it is set and after it is seen (or release and acquire at device scope).";
  }
  return earlier.record.warp != later.record.warp
             ? "they are in different warps of one block. Put __syncthreads() between them, or use atomics."
             : "they are lanes of one warp, which need not run together. Put __syncwarp() between them, or use "
               "atomics.";
}

}  // namespace

SourceLine line_of(const Task& task, const Record& record) {
  if (!task.program) return binary::host_place(task.call.site).where;
  const abi::KernelInfo& info = task.program->info();
  return info.positions[info.sites[record.site].position].where;
}

report::Finding describe_race(const Timeline& timeline, const Conflict& conflict, const std::string& memory,
                              bool same_value) {
  const Side earlier{timeline.task(conflict.earlier.task), conflict.earlier, conflict.earlier_lane};
  const Side later{timeline.task(conflict.later.task), conflict.later, conflict.later_lane};
  const bool apart = &earlier.task != &later.task;
  const std::string within = apart ? "" : fmt::format("in {}, ", later.work());
  report::Finding finding{.cause = report::Cause::kRace};
  finding.message = same_value
                        ? fmt::format("{}{} and {} write the same value to {}, in no order", within, earlier.who(apart),
                                      later.who(apart), memory)
                        : fmt::format("{}{} {} {}, which {} {}, and nothing orders the two", within, later.who(apart),
                                      later.verb(), memory, earlier.who(apart), earlier.verb());
  for (const Side& side : {later, earlier}) {
    if (finding.kernel.empty() && side.task.program) finding.kernel = side.work();
    if (const SourceLine where = line_of(side.task, side.record); where != SourceLine{})
      finding.labels.push_back({where, fmt::format("{} {} it here", side.who(false), side.verb())});
    if (apart) {
      finding.facts.push_back(
          {fmt::format("stream {}", side.task.stream),
           fmt::format("{}, issued from {}", side.work(), binary::host_place(side.task.call.site).text())});
    }
  }
  if (!same_value) finding.help = {missing_order(earlier, later)};
  return finding;
}

}  // namespace gridlock::checks
