// gridlock gpus [ID] [--json]
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "gpu/catalogue.h"
#include "gpu/fields.h"
#include "support/wording.h"
#include "tools/columns.h"
#include "tools/verbs.h"

namespace gridlock::tools {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const auto& value) { return value; }
Json json_of(const Dim3& size) { return {size.x, size.y, size.z}; }
Json json_of(const gpu::Kind& kind) { return name_of(kind); }
Json json_of(const gpu::ComputeCapability& cc) { return cc.text(); }

auto writer_of(Json& object) {
  return [&object](const gpu::Field& field, const auto& member) { object[std::string(field.key)] = json_of(member); };
}

Json json_of(const gpu::Gpu& gpu) {
  Json object;
  visit_gpu_fields(gpu, writer_of(object));
  visit_architecture_fields(gpu.arch, writer_of(object["architecture"]));
  return object;
}

std::string table_of(const std::vector<gpu::Gpu>& gpus) {
  constexpr double kGib = 1 << 30;
  std::vector<std::vector<std::string>> rows = {
      {"id", "name", "cc", "SMs", "threads/SM", "blocks/SM", "shared/SM", "memory"}};
  for (const gpu::Gpu& gpu : gpus) {
    rows.push_back({gpu.id, gpu.name, gpu.arch.cc.text(), std::to_string(gpu.sms),
                    std::to_string(gpu.arch.threads_per_sm), std::to_string(gpu.arch.blocks_per_sm),
                    size_text(gpu.arch.smem_per_sm), fmt::format("{:.1f} GiB", gpu.memory_bytes / kGib)});
  }
  return in_columns(rows, "<<>>>>>>");
}

std::string describe(const gpu::Gpu& gpu, bool json) { return json ? json_of(gpu).dump(2) + "\n" : to_toml(gpu); }

std::string describe_catalogue(bool json) {
  if (!json) return table_of(gpu::catalogue());
  Json list;
  for (const gpu::Gpu& gpu : gpu::catalogue()) list.push_back(json_of(gpu));
  return list.dump(2) + "\n";
}

}  // namespace

Action define_gpus(CLI::App& verb) {
  const CLI::Option* id =
      verb.add_option("ID")->description("Print this GPU as a TOML file, to edit and pass to --gpu");
  const CLI::Option* json = verb.add_flag("--json")->description("Print JSON");
  return [id, json] {
    const bool as_json = json->count() > 0;
    fmt::print("{}",
               id->empty() ? describe_catalogue(as_json) : describe(gpu::find_gpu(id->as<std::string>()), as_json));
    return 0;
  };
}

}  // namespace gridlock::tools
