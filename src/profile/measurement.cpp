#include "profile/measurement.h"

namespace gridlock::profile {
namespace {

constexpr double kLeastTracedWorkOfAWarp = 1000;

}  // namespace

Measurement::Measurement(Series& its_series, L2Contents& l2, uint64_t epoch, double traced_work)
    : series(its_series), l2_(l2), epoch_(epoch) {
  if (traced_work == 0) return;
  chosen_ = series.layout.choose_blocks();
  const double warps = static_cast<double>(chosen_[0].size()) * series.layout.warps;
  for (const std::vector<uint64_t>& of_sm : chosen_) {
    for (const uint64_t block : of_sm)
      traced_.try_emplace(block, series, block, std::max(traced_work / warps, kLeastTracedWorkOfAWarp));
  }
  for (const auto& [number, block] : traced_) may_be_traced_.set(number % may_be_traced_.size());
}

Measurement::TracedBlock* Measurement::traced(uint64_t block) {
  if (!may_be_traced_[block % may_be_traced_.size()]) return nullptr;
  const auto found = traced_.find(block);
  return found == traced_.end() ? nullptr : &found->second;
}

Meter& Measurement::meter_of_this_thread() {
  return meters_.try_emplace(std::this_thread::get_id(), series.kernel.code).first->second;
}

void Measurement::pass_touches_on(Meter& meter) {
  for (const Touch& touch : meter.touches.take()) l2_.touch(touch, epoch_, traffic_);
}

Measurement::Result Measurement::finish() {
  const Code& code = series.kernel.code;
  Result result{.sites = std::vector<SiteSums>(code.roles.size())};
  result.totals.work = kWorkOfAnExit * series.layout.blocks * series.layout.warps;
  const auto add_runs = [&](const Tallies& tallies) {
    result.totals.work += tallies.work(code);
    for (uint32_t site = 0; site < result.sites.size(); ++site) {
      result.sites[site].runs += tallies.runs(site);
      result.sites[site].lanes += tallies.lanes(site);
    }
  };
  Contention contention;
  LoopWork loop_work;
  double stored_bytes = 0;
  for (auto& [thread, meter] : meters_) {
    add_runs(meter.tallies);
    for (uint32_t site = 0; site < result.sites.size(); ++site) result.sites[site].add(meter.sites[site]);
    pass_touches_on(meter);
    contention.add(meter.contention);
    loop_work.add(meter.loop_work);
    stored_bytes += meter.stored_by_services;
  }
  for (const auto& [number, block] : traced_) add_runs(block.tallies);
  for (uint32_t site = 0; site < result.sites.size(); ++site) {
    const abi::Site::Kind kind = code.info.sites[site].kind;
    if (kind == abi::Site::Kind::kAtomic)
      result.totals.atomic_requests += result.sites[site].total(&RequestSums::global);
    if (kind != abi::Site::Kind::kLoad) stored_bytes += result.sites[site].total(&RequestSums::global_bytes);
  }
  result.totals.set_traffic(traffic_, stored_bytes, series.hardware);
  result.totals.atomic_cycles = contention.cycles(series.hardware);
  // The engine's count includes polls, which only the schedule decides.
  if (!code.passes_time && std::ranges::none_of(code.segments, &Segment::waits))
    result.totals.straggler =
        loop_work.straggler(series.layout.blocks, series.layout.warps, series.hardware.schedulers);
  if (!chosen_.empty()) result.sample = take_sample(result.totals);
  return result;
}

Sample Measurement::take_sample(const Totals& totals) {
  Sample sample{.totals = totals};
  for (const std::vector<uint64_t>& of_sm : chosen_) {
    sample.sms.emplace_back();
    for (const uint64_t number : of_sm) {
      TracedBlock& block = traced_.at(number);
      BlockTrace& trace = sample.sms.back().emplace_back(std::move(block.tracer).finish(series.kernel.stretches));
      trace.work = block.tallies.work(series.kernel.code) + kWorkOfAnExit * series.layout.warps;
      if (series.kernel.code.passes_time) trace.least_cycles = block.cycles_passed;
    }
  }
  sample.slots = series.kernel.stretches.slots();
  return sample;
}

}  // namespace gridlock::profile
