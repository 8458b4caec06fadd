#include "profile/estimate.h"

#include <set>

#include "gpu/footprint.h"
#include "support/numbers.h"

namespace gridlock::profile {
namespace {

constexpr uint64_t kTracedWaves = 8;
constexpr size_t kLeastModelledWaves = 3;
constexpr double kLeastWorkOfAWarp = 600;
constexpr double kColdCyclesOfAStatement = 10;
constexpr double kMostColdCycles = 450;
constexpr double kWholeSectorShare = 0.6;

double ratio(double value, double unit) { return unit == 0 ? 0 : value / unit; }

double traced_work(std::span<const BlockTrace> blocks) {
  double work = 0;
  for (const BlockTrace& block : blocks) work += block.traced_work;
  return work;
}

double whole_work(std::span<const BlockTrace> blocks) {
  double work = 0;
  for (const BlockTrace& block : blocks) work += block.work;
  return work;
}

// SMs with just the same work are modelled once.
std::vector<std::span<const BlockTrace>> unlike_sms(const Sample& sample) {
  std::vector<std::span<const BlockTrace>> sms;
  for (const std::vector<BlockTrace>& blocks : sample.sms) {
    if (std::ranges::count(sms, whole_work(blocks), whole_work) == 0) sms.emplace_back(blocks);
  }
  return sms;
}

// Whole waves are left out first, which keeps the tail, and then the end of each warp's trace.
void fit_to_budget(SmTask& task, double budget) {
  while (task.blocks.size() >= (kLeastModelledWaves + 1) * task.resident && traced_work(task.blocks) > budget)
    task.blocks = task.blocks.first(task.blocks.size() - task.resident);
  const double least = kLeastWorkOfAWarp * task.blocks.size() * task.blocks[0].warps.size();
  task.fraction = std::min(std::max(budget, least) / traced_work(task.blocks), 1.0);
}

// The first warps wait for their instructions and parameters.
double cold_start(const Code& code) {
  return std::min(kColdCyclesOfAStatement * (code.operations.size() - 1), kMostColdCycles);
}

MemoryConditions conditions_of(const Hardware& hardware, const Layout& layout, const Totals& totals, double blocks) {
  return {.share = blocks / layout.blocks,
          .l1_bytes = hardware.l1_and_shared_bytes - std::min(layout.shared_bytes, hardware.l1_and_shared_bytes),
          .read_misses = ratio(totals.dram_reads, totals.asked_reads),
          .write_misses = ratio(totals.dram_writes, totals.asked_writes),
          .atomic_cycles = ratio(totals.atomic_cycles, totals.atomic_requests)};
}

}  // namespace

Layout::Layout(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs, uint64_t grid_blocks, uint32_t cluster_blocks)
    : blocks(grid_blocks), warps(divide_up(needs.threads, kWarpSize)) {
  const gpu::Occupancy occupancy = gpu::occupancy(gpu, needs);
  const uint32_t slots = gpu::block_slots(gpu.arch, cluster_blocks);
  resident = std::clamp(occupancy.resident_blocks_per_sm, 1U, slots);
  sms = std::clamp<uint64_t>(divide_up(gpu::resident_blocks(gpu, needs, cluster_blocks), resident), 1, gpu.sms);
  most_resident = std::max(resident, std::min(occupancy.under(gpu::Resource::kWarps), slots));
  of_busiest_sm = divide_up(blocks, sms);
  shared_bytes = gpu::shared_sizes(gpu.arch, needs, occupancy.blocks_per_sm).sets;
}

// One wave ends with its slowest SM, so three are modelled. Later waves even the SMs out, so one stands for all, with
// blocks from all over the grid.
std::vector<std::vector<uint64_t>> Layout::choose_blocks() const {
  std::vector<std::vector<uint64_t>> chosen;
  if (is_one_wave()) {
    const uint64_t last = (blocks - 1) % sms;
    for (const uint64_t sm : std::set<uint64_t>{0, last / 2, last}) {
      chosen.emplace_back();
      for (uint64_t block = sm; block < blocks; block += sms) chosen.back().push_back(block);
    }
    return chosen;
  }
  const uint64_t count = std::min(
      of_busiest_sm, round_up<uint64_t>(std::max<uint64_t>(kTracedWaves * resident, 2 * most_resident), resident));
  const uint64_t span = blocks / count;
  chosen.emplace_back();
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t scatter = index * 0x9e3779b97f4a7c15 >> 40;
    chosen.back().push_back(static_cast<unsigned __int128>(blocks) * index / count + scatter % span);
  }
  return chosen;
}

// New memory is written back only once L2 overflows, and a sector that is written in part must be read first.
void Totals::set_traffic(const L2Traffic& traffic, double stored_bytes, const Hardware& hardware) {
  asked_reads = traffic.read;
  asked_writes = traffic.written;
  dram_reads = traffic.missed_reads;
  dram_writes = traffic.missed_writes - (traffic.footprint < hardware.l2_bytes ? traffic.first_writes : 0);
  if (hardware.l2_bytes != 0 && stored_bytes < kWholeSectorShare * dram_writes && dram_reads < dram_writes)
    dram_writes *= 2;
}

double Totals::least_cycles(const Hardware& hardware) const {
  const double of_dram = (dram_reads + dram_writes) / hardware.dram_rate;
  return std::max(of_dram, atomic_cycles == 0 ? 0 : atomic_cycles + hardware.l2_latency);
}

Estimate estimate(const Code& code, const Hardware& hardware, const Layout& layout, const Sample& sample,
                  uint32_t resident, double budget) {
  const Totals& totals = sample.totals;
  Estimate result{.warp_cycles = std::vector<double>(code.operations.size())};
  const std::vector<std::span<const BlockTrace>> sms = unlike_sms(sample);
  for (const std::span<const BlockTrace> blocks : sms) {
    double own_blocks = blocks.size();
    double own_work = whole_work(blocks);
    if (!layout.is_one_wave()) {
      own_blocks = layout.of_busiest_sm;
      own_work = totals.work * own_blocks / layout.blocks;
    }
    SmTask task{blocks, resident, 1, sample.slots, conditions_of(hardware, layout, totals, own_blocks)};
    fit_to_budget(task, budget / sms.size());
    const SmResult sm = run_on_sm(code, hardware, task);
    const double scale = own_work / sm.work;
    result.cycles = std::max({result.cycles, sm.cycles * scale, sm.longest_block});
    result.simulated_work += sm.work;
    for (size_t index = 0; index < sm.warp_cycles.size(); ++index) result.warp_cycles[index] += sm.warp_cycles[index];
    for (size_t unit = 0; unit < kUnits; ++unit) {
      const double to_mean = unit < static_cast<size_t>(Unit::kL2) ? layout.blocks / own_blocks / hardware.sms : 1;
      result.busy.values[unit] += sm.busy.values[unit] * scale * to_mean / sms.size();
    }
  }
  result.busy[Unit::kDram] = (totals.dram_reads + totals.dram_writes) / hardware.dram_rate;
  result.busy[Unit::kAtomics] = totals.atomic_cycles;
  if (totals.straggler && totals.straggler->escaped_sample)
    result.cycles = std::max(result.cycles, totals.straggler->cycles);
  result.cycles = std::max(result.cycles, totals.least_cycles(hardware)) + cold_start(code);
  return result;
}

}  // namespace gridlock::profile
