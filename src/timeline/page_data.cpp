#include "timeline/page_data.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "gpu/footprint.h"
#include "report/printable.h"
#include "report/source_lines.h"
#include "timeline/curves.h"

namespace gridlock::timeline {
namespace {

using Json = nlohmann::ordered_json;
using report::printable;

constexpr size_t kMostBars = 150'000;
constexpr size_t kMostProcesses = 48;
constexpr size_t kMostCurves = 200;
constexpr size_t kMostFindings = 20;
constexpr size_t kLongestName = 1000;
constexpr size_t kLongestSourceLine = 240;
constexpr uint32_t kLinesAround = 2;

std::string shortened(std::string_view text, size_t longest) {
  return printable(text.substr(0, longest)) + (text.size() > longest ? "…" : "");
}

Json excerpt_of(const SourceLine& where) {
  if (!where.ptx.empty())
    return {{"file", "PTX"}, {"line", where.line}, {"first", where.line}, {"lines", {printable(where.ptx)}}};
  if (where.file.empty() || where.line == 0) return nullptr;
  const uint32_t first = std::max(where.line, kLinesAround + 1) - kLinesAround;
  Json lines = Json::array();
  for (const std::string& line : report::source_lines(where.file, first, where.line + kLinesAround))
    lines.push_back(shortened(line, kLongestSourceLine));
  std::error_code unknown;
  const std::string relative =
      std::filesystem::path(where.file).lexically_proximate(std::filesystem::current_path(unknown));
  return {{"file", printable(relative.starts_with("..") ? where.file : relative)},
          {"line", where.line},
          {"first", first},
          {"lines", lines}};
}

Json describe(const report::Finding& finding) {
  Json out = {{"cause", name_of(finding.cause)},
              {"message", printable(finding.message)},
              {"labels", Json::array()},
              {"facts", Json::array()},
              {"help", finding.help},
              {"replay", report::shell_text(finding.replay)}};
  for (const report::Label& label : finding.labels)
    out["labels"].push_back({{"text", printable(label.text)}, {"source", excerpt_of(label.where)}});
  for (const report::Fact& fact : finding.facts) out["facts"].push_back(Json::array({fact.name, printable(fact.text)}));
  return out;
}

Json describe(const report::Profile& profile) {
  Json what_if = Json::array();
  for (const auto& [blocks_per_sm, estimated_us, needs] : profile.occupancies)
    what_if.push_back({{"blocksPerSm", blocks_per_sm}, {"time", estimated_us * 1000}, {"needs", needs}});
  return {{"time", profile.estimated_us * 1000},
          {"bound", profile.bound},
          {"calibrated", profile.is_calibrated},
          {"whatIf", what_if},
          {"advice", profile.advice}};
}

Json describe(const WaitGraph& graph) {
  Json out = {{"nodes", Json::array()}, {"arrows", Json::array()}};
  for (const WaitGraph::Node& node : graph.nodes) {
    out["nodes"].push_back({{"title", shortened(node.title, kLongestName)},
                            {"text", printable(node.text)},
                            {"source", excerpt_of(node.where)},
                            {"rows", node.rows}});
  }
  for (const WaitGraph::Arrow& arrow : graph.arrows)
    out["arrows"].push_back({{"from", arrow.from}, {"to", arrow.to}, {"text", arrow.text}});
  return out;
}

// One flat list, in the order of `BAR_FIELDS` in page/model.js.
Json flattened(const std::vector<Bar>& bars) {
  std::vector<uint64_t> figures;
  for (const Bar& bar : bars) {
    figures.insert(figures.end(),
                   {bar.row, bar.lane, bar.start, bar.end - bar.start, bar.waiting, static_cast<uint64_t>(bar.kind),
                    static_cast<uint64_t>(bar.state), bar.subject, bar.launch, bar.value, bar.merged});
  }
  return figures;
}

class Describer {
 public:
  explicit Describer(const gpu::Gpu& gpu) : gpu_(gpu) {}

  Json process(const Chart& chart) {
    Json out = {{"program", printable(chart.process.program)},
                {"id", chart.process.id},
                {"end", chart.end},
                {"launches", chart.launches},
                {"launchesAsRun", chart.launches_as_run},
                {"hung", chart.is_hung},
                {"cutShort", chart.is_cut_short},
                {"waits", describe(chart.waits)}};
    Json rows = Json::array();
    Json calls = Json::array();
    Json shapes = Json::array();
    for (const Row& row : chart.rows) rows.push_back({row.kind, row.device, row.number, row.name, row.lanes});
    for (const Call& call : chart.calls) calls.push_back(Json::array({call.name, printable(call.place)}));
    for (size_t index = 0; index < chart.shapes.size(); ++index) {
      const Shape& shape = chart.shapes[index];
      shapes.push_back({number_of(shape), shape.grid.x, shape.grid.y, shape.grid.z});
      if (const report::Profile* profile = chart.profiles[index]) shapes.back().push_back(describe(*profile));
    }
    out["rows"] = std::move(rows);
    out["calls"] = std::move(calls);
    out["shapes"] = std::move(shapes);
    out["bars"] = flattened(chart.bars);
    return out;
  }

  Json names = Json::array();
  Json kernels = Json::array();  // one for each name and each set of needs

 private:
  size_t number_of(const Shape& shape) {
    const auto [name, is_new_name] = name_numbers_.try_emplace(shape.kernel, names.size());
    if (is_new_name) names.push_back(shortened(shape.kernel, kLongestName));
    const auto [kernel, is_new] = kernel_numbers_.try_emplace({name->second, shape.needs}, kernels.size());
    if (is_new) kernels.push_back(describe_kernel(name->second, shape.needs));
    return kernel->second;
  }

  [[nodiscard]] Json describe_kernel(size_t name, const gpu::BlockNeeds& needs) const {
    const gpu::Footprint takes = gpu::footprint(gpu_.arch, needs);
    const gpu::Occupancy occupancy = gpu::occupancy(gpu_, needs);
    Json out = {{"name", name},
                {"threads", needs.threads},
                {"registers", needs.registers},
                {"shared", needs.shared()},
                {"blocksPerSm", occupancy.resident_blocks_per_sm},
                {"limitedBy", occupancy.limited_by()},
                {"takes",
                 {{"shared", takes.shared},
                  {"registers", takes.block_registers + takes.warps * takes.warp_registers},
                  {"warps", takes.warps},
                  {"blocks", 1}}}};
    if (kernels.size() < kMostCurves) {
      const Curves curves = occupancy_curves(gpu_, needs);
      out["curves"] = {{"threads", curves.threads}, {"registers", curves.registers}, {"shared", curves.shared}};
    }
    return out;
  }

  const gpu::Gpu& gpu_;
  std::map<std::string, size_t> name_numbers_;
  std::map<std::pair<size_t, gpu::BlockNeeds>, size_t> kernel_numbers_;
};

// Those that did not finish are kept first.
void drop_surplus_processes(std::vector<Chart>& charts) {
  for (const bool spares_unfinished : {true, false}) {
    for (size_t index = charts.size(); index-- > 0 && charts.size() > kMostProcesses;) {
      if (!spares_unfinished || charts[index].waits.nodes.empty())
        charts.erase(charts.begin() + static_cast<ptrdiff_t>(index));
    }
  }
}

}  // namespace

std::string page_data(std::vector<Chart> charts, const gpu::Gpu& gpu, const report::Report& report) {
  const size_t all_processes = charts.size();
  drop_surplus_processes(charts);
  merge_bars(charts, kMostBars);
  const gpu::Architecture& arch = gpu.arch;
  Json out = {{"outcome", name_of(report.outcome())},
              {"programExit", report.program_exit ? Json(*report.program_exit) : Json()},
              {"gpu",
               {{"name", printable(gpu.name)},
                {"sms", gpu.sms},
                {"holds",
                 {{"shared", arch.smem_per_sm},
                  {"registers", arch.regs_per_sm},
                  {"warps", arch.warps_per_sm},
                  {"blocks", arch.blocks_per_sm}}}}},
              {"processesLeftOut", all_processes - charts.size()}};
  Json findings = Json::array();
  for (const auto* list : {&report.findings(), &report.notes()}) {
    for (const report::Finding& finding : *list) {
      if (findings.size() < kMostFindings) findings.push_back(describe(finding));
    }
  }
  Describer describer(gpu);
  Json processes = Json::array();
  for (const Chart& chart : charts) processes.push_back(describer.process(chart));
  out["findingsLeftOut"] = report.findings().size() + report.notes().size() - findings.size();
  out["findings"] = std::move(findings);
  out["names"] = std::move(describer.names);
  out["kernels"] = std::move(describer.kernels);
  out["processes"] = std::move(processes);
  return out.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gridlock::timeline
