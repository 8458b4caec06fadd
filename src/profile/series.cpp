#include "profile/series.h"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <set>

#include "device/launch.h"
#include "gpu/advice.h"
#include "profile/advice.h"

namespace gridlock::profile {
namespace {

using enum report::Count;

constexpr std::array<uint32_t, 10> kTriedOccupancies = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};
constexpr double kLeastTrialBudget = 20'000;
constexpr double kMostTrialBudget = 200'000;
constexpr double kWorkForEachTried = 256;

report::Counts counts_of_statement(const Code& code, uint32_t statement, const SiteSums& mark) {
  report::Counts counts;
  const Opcode& opcode = code.opcodes[statement];
  // Lanes with only an exit ahead leave at once, so exits are not seen.
  if (opcode.is("ret", "exit")) return counts;
  counts[kWarpInstructions] = mark.runs;
  counts[kThreadInstructions] = mark.lanes;
  if (opcode.is("bar", "barrier") && !opcode.has("warp", "wait")) counts[kBarriers] = mark.runs;
  return counts;
}

std::string needs_text(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs, uint32_t blocks_per_sm) {
  std::vector<std::string> ways;
  for (const gpu::Change& change : gpu::changes_to_fit(gpu, needs, blocks_per_sm)) {
    if (!change.threads) ways.push_back(gpu::target_text(change));  // another block size is another kernel
  }
  return fmt::to_string(fmt::join(ways, ", or "));
}

}  // namespace

Series::Series(const gpu::Gpu& model, const Hardware& speeds, Kernel& compiled, const engine::Launch& launch)
    : gpu(model),
      hardware(speeds),
      kernel(compiled),
      needs(launch.needs),
      layout(gpu, needs, launch.grid.volume(), launch.cluster ? launch.cluster->volume() : 0),
      record(device::record_of(gpu, *launch.program, launch)),
      sites_(kernel.code.roles.size()),
      modelled_{.warp_cycles = std::vector<double>(kernel.code.operations.size())} {}

double Series::add_launch(const std::vector<SiteSums>& sites, const Totals& totals, std::optional<Sample> sample,
                          double budget) {
  ++launches_;
  work_ += totals.work;
  dram_bytes_ += totals.dram_reads + totals.dram_writes;
  for (size_t site = 0; site < sites.size(); ++site) {
    sites_[site].add(sites[site]);
    is_exact_ &= kernel.code.roles[site].bytes == 0 || sites[site].is_exact();
  }
  if (totals.straggler && (!straggler_ || totals.straggler->cycles > straggler_->cycles)) straggler_ = totals.straggler;
  if (!sample) {
    cycles_ += std::max(last_cycles_ * totals.work / last_work_, totals.least_cycles(hardware));
    return 0;
  }
  const Estimate own = estimate(kernel.code, hardware, layout, *sample, layout.resident, budget);
  cycles_ += last_cycles_ = own.cycles;
  last_work_ = totals.work;
  modelled_.cycles += own.cycles;
  for (size_t unit = 0; unit < kUnits; ++unit) modelled_.busy.values[unit] += own.busy.values[unit];
  const double all = std::max(std::reduce(own.warp_cycles.begin(), own.warp_cycles.end()), 1.0);
  for (size_t index = 0; index < own.warp_cycles.size(); ++index)
    modelled_.warp_cycles[index] += own.warp_cycles[index] / all * own.cycles;
  if (!heaviest_ || totals.work >= heaviest_->totals.work) heaviest_ = std::move(sample);
  return own.simulated_work;
}

double Series::microseconds() const { return cycles_ / hardware.cycles_per_us + launches_ * hardware.launch_us; }

report::Profile Series::profile(bool with_occupancies) const {
  report::Profile profile{.launches = launches_,
                          .estimated_us = microseconds() / launches_,
                          .is_calibrated = hardware.is_calibrated,
                          .is_exact = is_exact_,
                          .waves = static_cast<double>(layout.blocks) / layout.sms / layout.resident,
                          .dram_bytes = dram_bytes_ / launches_};
  add_counts(profile);
  add_uses(profile);
  if (with_occupancies && heaviest_) add_occupancies(profile);
  profile.advice = advise(profile, hardware, layout, straggler_);
  return profile;
}

void Series::add_counts(report::Profile& profile) const {
  const Code& code = kernel.code;
  std::map<SourceLine, report::Profile::Line> lines;
  const auto line_of = [&](uint32_t statement) -> report::Profile::Line& {
    SourceLine where = code.info.listing[statement].where;
    where.column = 0;
    return lines.try_emplace(where, report::Profile::Line{where}).first->second;
  };
  for (uint32_t number = 0; number < sites_.size(); ++number) {
    const abi::Site& site = code.info.sites[number];
    if (sites_[number].runs == 0) continue;
    if (code.roles[number].bytes != 0)
      line_of(site.statement).counts.add(sites_[number].counts(code, number), 1.0 / launches_);
    if (site.kind != abi::Site::Kind::kMark) continue;
    const Segment& segment = code.segments[code.segment_of[site.statement]];
    for (uint32_t statement = segment.first; statement < segment.end; ++statement) {
      report::Profile::Line& line = line_of(statement);
      line.counts.add(counts_of_statement(code, statement, sites_[number]), 1.0 / launches_);
      line.time_share += modelled_.warp_cycles[statement] / std::max(modelled_.cycles, 1.0);
    }
  }
  for (const auto& [where, line] : lines) {
    profile.counts.add(line.counts);
    if (line.counts[kWarpInstructions] != 0) profile.lines.push_back(line);
  }
}

void Series::add_uses(report::Profile& profile) const {
  UnitCycles shares;
  for (size_t unit = 0; unit < kUnits; ++unit)
    shares.values[unit] = std::min(modelled_.busy.values[unit] / std::max(modelled_.cycles, 1.0), 1.0);
  profile.uses = uses_of(shares);
  profile.bound = bound_of(shares, hardware.launch_us / profile.estimated_us);
}

// Each is modelled on one launch, and scaled so that the present occupancy gives the mean of all.
void Series::add_occupancies(report::Profile& profile) const {
  const uint32_t most = std::min<uint64_t>(layout.most_resident, layout.of_busiest_sm);
  const uint32_t present = std::min(layout.resident, most);
  std::set<uint32_t> tried{present, most, std::min(present + 1, most)};
  for (uint32_t count = 1; count < most; ++count) {
    if (most <= 8 || std::ranges::count(kTriedOccupancies, count) > 0) tried.insert(count);
  }
  const double budget = std::clamp(work_ / kWorkForEachTried, kLeastTrialBudget, kMostTrialBudget);
  const auto cycles_with = [&](uint32_t count) {
    return tried.size() == 1 ? 1
                             : std::max(estimate(kernel.code, hardware, layout, *heaviest_, count, budget).cycles, 1.0);
  };
  const double at_present = cycles_with(present);
  for (const uint32_t count : tried) {
    const std::string wants = count > layout.resident ? needs_text(gpu, needs, count) : "";
    if (count > layout.resident && wants.empty()) continue;
    const double factor = count == present ? 1 : cycles_with(count) / at_present;
    profile.occupancies.push_back(
        {count, hardware.launch_us + (profile.estimated_us - hardware.launch_us) * factor, wants});
  }
}

}  // namespace gridlock::profile
