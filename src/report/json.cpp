#include "report/json.h"

#include <nlohmann/json.hpp>

namespace gridlock::report {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json or_null(uint32_t number) { return number == 0 ? Json() : Json(number); }
Json triple(Dim3 size) { return {size.x, size.y, size.z}; }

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

std::string to_json_text(const Report& report) {
  Json out = {{"version", 1},
              {"outcome", name_of(report.outcome())},
              {"gpu", report.gpu},
              {"program_exit", report.program_exit ? Json(*report.program_exit) : Json()},
              {"findings", report.findings()},
              {"notes", report.notes()},
              {"launches", report.launches()}};
  if (!report.gpus.empty()) out.update({{"gpus", report.gpus}, {"runs", report.runs}});
  return out.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gridlock::report
