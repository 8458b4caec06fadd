#include "report/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace gridlock::report {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json or_null(uint32_t number) { return number == 0 ? Json() : Json(number); }
Json triple(Dim3 size) { return {size.x, size.y, size.z}; }

// Whole numbers print as such, and others to a thousandth.
Json figure(double value) {
  const double rounded = std::round(value * 1000) / 1000;
  return rounded == std::floor(rounded) ? Json(std::llround(rounded)) : Json(rounded);
}

}  // namespace

static void to_json(Json& out, const Label& label) {
  out = {{"file", or_null(label.where.file)},
         {"line", or_null(label.where.line)},
         {"column", or_null(label.where.column)},
         {"text", label.text}};
  if (!label.where.ptx.empty()) out["ptx"] = label.where.ptx;
}

static void to_json(Json& out, const Fact& fact) { out = {{"name", fact.name}, {"text", fact.text}}; }

static void to_json(Json& out, const Finding& finding) {
  const SourceLine where = finding.labels.empty() ? SourceLine{} : finding.labels.front().where;
  out = {{"cause", name_of(finding.cause)}, {"message", finding.message},  {"kernel", or_null(finding.kernel)},
         {"file", or_null(where.file)},     {"line", or_null(where.line)}, {"replay", finding.replay},
         {"labels", finding.labels},        {"facts", finding.facts},      {"help", finding.help}};
}

static void to_json(Json& out, const Counts& counts) {
  out = {{"active_lanes", figure(counts.active_lanes())},
         {"global_requests", figure(counts.global_requests())},
         {"global_sectors", figure(counts.global_sectors())},
         {"sectors_per_request", figure(counts.sectors_per_request())},
         {"shared_requests", figure(counts.shared_requests())},
         {"shared_bank_conflicts", figure(counts.bank_conflicts())}};
  for (size_t index = 0; index < kCountNames.size(); ++index) out[kCountNames[index]] = figure(counts.values[index]);
}

static void to_json(Json& out, const Profile::Line& line) {
  out = {{"file", or_null(line.where.file)},
         {"line", or_null(line.where.line)},
         {"time_share", figure(line.time_share)},
         {"counters", line.counts}};
  if (!line.where.ptx.empty()) out["ptx"] = line.where.ptx;
}

static void to_json(Json& out, const Profile::Occupancy& occupancy) {
  out = {{"blocks_per_sm", occupancy.blocks_per_sm},
         {"estimated_us", figure(occupancy.estimated_us)},
         {"needs", or_null(occupancy.needs)}};
}

static void to_json(Json& out, const Profile& profile) {
  Json uses = Json::object();
  for (const Profile::Use& use : profile.uses) uses[use.unit] = figure(use.share);
  out = {{"estimated_us", figure(profile.estimated_us)},
         {"bound", profile.bound},
         {"calibrated", profile.is_calibrated},
         {"counters", profile.counts},
         {"counters_exact", profile.is_exact},
         {"profiled_launches", profile.launches},
         {"waves", figure(profile.waves)},
         {"estimated_dram_bytes", std::llround(profile.dram_bytes)},
         {"utilisation", uses},
         {"what_if", profile.occupancies},
         {"advice", profile.advice},
         {"lines", profile.lines}};
}

static void to_json(Json& out, const Report::Launches& launches) {
  const LaunchRecord& like = launches.like;
  out = {{"kernel", like.kernel},
         {"grid", triple(like.grid)},
         {"block", triple(like.block)},
         {"count", launches.count},
         {"registers", like.registers},
         {"shared_bytes", like.shared_bytes},
         {"blocks_per_sm", like.blocks_per_sm},
         {"limited_by", like.limited_by}};
  if (launches.profile) out.update(*launches.profile);
}

static void to_json(Json& out, const Report::Run& run) {
  out = {{"gpu", run.gpu}, {"order", run.order}, {"seed", run.seed}, {"outcome", name_of(run.outcome)}};
}

static void to_json(Json& out, const Report::GpuVerdict& gpu) {
  out = {{"gpu", gpu.id},
         {"sms", gpu.sms},
         {"verdict", gpu.verdict},
         {"detail", or_null(gpu.detail)},
         {"schedules", gpu.schedules},
         {"same_as", or_null(gpu.same_as)}};
}

std::string json_string(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_json_text(const Report& report) {
  Json out = {{"version", 1},
              {"outcome", name_of(report.outcome())},
              {"gpu", report.gpu},
              {"program_exit", report.program_exit ? Json(*report.program_exit) : Json()},
              {"findings", report.findings()},
              {"notes", report.notes()},
              {"launches", report.launches()}};
  if (const auto [count, saved_bytes] = report.context_switches; count > 0)
    out["context_switches"] = {{"count", count}, {"saved_bytes", saved_bytes}};
  if (!report.gpus.empty()) out.update({{"gpus", report.gpus}, {"runs", report.runs}});
  return out.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gridlock::report
