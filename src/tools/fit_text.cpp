#include <fmt/format.h>

#include <map>

#include "gpu/footprint.h"
#include "support/wording.h"
#include "tools/columns.h"
#include "tools/fit.h"

namespace gridlock::tools {
namespace {

using Rows = std::vector<std::vector<std::string>>;
using gpu::Resource;

std::string figures_text(const FitQuestion& question) {
  const gpu::BlockNeeds& needs = question.needs;
  std::vector<std::string> parts = {counted(needs.threads, "thread")};
  if (needs.registers > 0) parts.push_back(counted(needs.registers, "register") + " each");
  if (needs.shared() > 0) parts.push_back(size_text(needs.shared()) + " of shared memory");
  if (needs.barriers > 0) parts.push_back(counted(needs.barriers, "barrier"));
  if (needs.carveout >= 0) parts.push_back(fmt::format("carve-out {}%", needs.carveout));
  if (question.cluster_blocks > 0) parts.push_back(fmt::format("clusters of {}", question.cluster_blocks));
  return fmt::to_string(fmt::join(parts, ", "));
}

// What a block takes of a resource after rounding, and what an SM has.
std::pair<std::string, std::string> share_of(const Fit& fit, Resource resource) {
  const gpu::Architecture& arch = fit.gpu.arch;
  const gpu::Footprint block = footprint(arch, fit.question.needs);
  const auto numbers = [](uint32_t taken, uint32_t all) {
    return std::pair(std::to_string(taken), std::to_string(all));
  };
  switch (resource) {
    case Resource::kShared:
      return {size_text(block.shared), size_text(api_shared_size(arch, fit.question.needs))};
    case Resource::kRegisters:
      return numbers(block.warps * block.warp_registers + block.block_registers, arch.regs_per_sm);
    case Resource::kWarps:
      return numbers(block.warps, arch.warps_per_sm);
    case Resource::kBlocks:
      return numbers(1, arch.blocks_per_sm);
    case Resource::kBarriers:
      return numbers(block.barriers, arch.barriers_per_sm);
  }
  return {};
}

std::string limits_text(const Fit& fit) {
  Rows rows = {{"limit", "a block takes", "an SM has", "blocks"}};
  for (const Resource resource : gpu::kResources) {
    const uint32_t blocks = fit.occupancy.under(resource);
    if (blocks == gpu::kUnlimited) continue;
    const auto [taken, all] = share_of(fit, resource);
    rows.push_back({std::string(name_of(resource)), taken, all, std::to_string(blocks),
                    blocks == fit.occupancy.blocks_per_sm ? "<- the limit" : ""});
  }
  return in_columns(rows, "<>>><", "  ");
}

uint32_t percent_of_warps(const Fit& fit) {
  return 100 * fit.occupancy.blocks_per_sm * footprint(fit.gpu.arch, fit.question.needs).warps /
         fit.gpu.arch.warps_per_sm;
}

uint64_t percent_idle(const Fit& fit) { return 100 * fit.waves->idle / fit.resident_blocks; }

Rows facts_of(const Fit& fit) {
  const uint32_t per_sm = fit.occupancy.resident_blocks_per_sm;
  Rows rows = {
      {"resident", fmt::format("{} on {}", counted(fit.resident_blocks, "block"), counted(fit.gpu.sms, "SM"))}};
  if (per_sm != fit.occupancy.blocks_per_sm) {
    rows[0][1] += fmt::format(": the hardware admits {} per SM, whatever the API says", per_sm);
  }
  if (fit.question.cluster_blocks > 0) rows.push_back({"clusters", fmt::format("{} at once", fit.clusters)});
  rows.push_back({"cooperative", fit.gpu.arch.cooperative_launch ? "at most " + counted(fit.cooperative_grid, "block")
                                                                 : "not on this GPU"});
  if (fit.waves) {
    rows.push_back({"grid", fmt::format("{} in {}; the last has {} and leaves {} idle ({}%)",
                                        counted(*fit.question.grid, "block"), counted(fit.waves->count, "wave"),
                                        fit.waves->last, counted(fit.waves->idle, "place"), percent_idle(fit))});
  }
  return rows;
}

std::string advice_text(const Fit& fit) {
  std::string text;
  for (const gpu::Change& change : fit.changes) {
    text += fmt::format("  help: {}: {}, not {} ({})\n", difference_text(change, fit.question.needs),
                        counted(change.blocks_per_sm, "block"), fit.occupancy.blocks_per_sm, target_text(change));
  }
  if (fit.refusal && fit.changes.empty()) text += fmt::format("  help: {}\n", fit.refusal->help);
  for (const std::string& note : fit.question.notes) text += fmt::format("  note: {}\n", note);
  return text;
}

std::vector<std::string> table_row(const Fit& fit) {
  const gpu::BlockNeeds& needs = fit.question.needs;
  const auto if_launched = [&](uint64_t value) { return fit.refusal ? "-" : std::to_string(value); };
  std::vector<std::string> row = {fit.gpu.id,
                                  std::to_string(fit.gpu.sms),
                                  std::to_string(needs.threads),
                                  std::to_string(needs.registers),
                                  std::to_string(needs.shared()),
                                  std::to_string(fit.occupancy.blocks_per_sm),
                                  if_launched(fit.resident_blocks),
                                  fit.gpu.arch.cooperative_launch ? if_launched(fit.cooperative_grid) : "-"};
  if (fit.question.grid) row.push_back(fit.waves ? fmt::format("{} ({}%)", fit.waves->count, percent_idle(fit)) : "-");
  row.push_back(fit.refusal ? "cannot launch: " + fit.refusal->reason
                            : fmt::to_string(fmt::join(fit.limited_by, ", ")));
  return row;
}

// Each note once, with the GPUs that it is about unless that is all of them.
std::string shared_notes(std::span<const Fit> fits) {
  std::map<std::string, std::vector<std::string>> gpus_by_note;
  for (const Fit& fit : fits) {
    for (const std::string& note : fit.question.notes) gpus_by_note[note].push_back(fit.gpu.id);
  }
  std::string text;
  for (const auto& [note, gpus] : gpus_by_note) {
    text += fmt::format("  note: {}{}\n", note,
                        gpus.size() == fits.size() ? "" : fmt::format(" ({})", fmt::join(gpus, ", ")));
  }
  return text;
}

}  // namespace

std::string fit_details(const Fit& fit) {
  const std::string heading =
      fmt::format("{} on {}: {}\n", fit.question.kernel.empty() ? "a block" : fit.question.kernel, fit.gpu.name,
                  figures_text(fit.question));
  if (fit.refusal) return fmt::format("{}\n  cannot launch: {}\n{}", heading, fit.refusal->reason, advice_text(fit));
  const std::string advice = advice_text(fit);
  return fmt::format("{}\n  {} per SM ({}% of its warps), limited by {}\n\n{}\n{}{}{}", heading,
                     counted(fit.occupancy.blocks_per_sm, "block"), percent_of_warps(fit),
                     fmt::join(fit.limited_by, " and "), limits_text(fit), in_columns(facts_of(fit), "<<", "  "),
                     advice.empty() ? "" : "\n", advice);
}

std::string fit_table(std::span<const Fit> fits) {
  const FitQuestion& question = fits.front().question;
  Rows rows = {{"gpu", "SMs", "threads", "registers", "shared", "blocks/SM", "resident", "cooperative"}};
  if (question.grid) rows[0].emplace_back("waves (idle tail)");
  rows[0].emplace_back("limited by");
  for (const Fit& fit : fits) rows.push_back(table_row(fit));
  const std::string alignment = "<" + std::string(rows[0].size() - 2, '>') + "<";
  const std::string heading = question.kernel.empty() ? figures_text(question) : question.kernel;
  return fmt::format("{}\n{}{}", heading, in_columns(rows, alignment, "  "), shared_notes(fits));
}

}  // namespace gridlock::tools
