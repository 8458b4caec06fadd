#include <nlohmann/json.hpp>

#include "tools/fit.h"

namespace gridlock::tools {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const gpu::Change& change, const gpu::BlockNeeds& needs) {
  Json out = {{"change", difference_text(change, needs)}, {"blocks_per_sm", change.blocks_per_sm}};
  if (change.shared) out["shared_bytes"] = *change.shared;
  if (change.registers) out["registers"] = *change.registers;
  if (change.threads) out["threads"] = *change.threads;
  if (change.barriers) out["barriers"] = *change.barriers;
  if (change.carveout) out["carveout"] = *change.carveout;
  return out;
}

Json limits_of(const gpu::Occupancy& occupancy) {
  Json out;
  for (const gpu::Resource resource : gpu::kResources) {
    const uint32_t blocks = occupancy.under(resource);
    out[std::string(name_of(resource))] = blocks == gpu::kUnlimited ? Json() : Json(blocks);
  }
  return out;
}

Json json_of(const Fit& fit) {
  const gpu::BlockNeeds& needs = fit.question.needs;
  Json out = {{"gpu", fit.gpu.id},
              {"sms", fit.gpu.sms},
              {"threads", needs.threads},
              {"registers", needs.registers},
              {"shared_bytes", needs.shared()},
              {"barriers", needs.barriers},
              {"blocks_per_sm", fit.occupancy.blocks_per_sm},
              {"resident_blocks_per_sm", fit.occupancy.resident_blocks_per_sm},
              {"limited_by", fit.limited_by},
              {"limits", limits_of(fit.occupancy)},
              {"resident_blocks", fit.resident_blocks},
              {"max_cooperative_grid", fit.cooperative_grid}};
  if (!fit.question.kernel.empty()) out["kernel"] = fit.question.kernel;
  if (fit.question.cluster_blocks > 0) out["max_active_clusters"] = fit.clusters;
  if (fit.waves)
    out.update(
        {{"waves", fit.waves->count}, {"last_wave_blocks", fit.waves->last}, {"idle_tail_blocks", fit.waves->idle}});
  if (fit.refusal) out["refused"] = fit.refusal->reason;
  out["changes"] = Json::array();
  for (const gpu::Change& change : fit.changes) out["changes"].push_back(json_of(change, needs));
  out["notes"] = fit.question.notes;
  return out;
}

std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace

std::string fit_json(const Fit& fit) { return text_of(json_of(fit)); }

std::string fit_json(std::span<const Fit> fits) {
  Json list = Json::array();
  for (const Fit& fit : fits) list.push_back(json_of(fit));
  return text_of(list);
}

}  // namespace gridlock::tools
