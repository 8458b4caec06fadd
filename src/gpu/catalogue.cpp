#include "gpu/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "gpu/fields.h"
#include "gpu/table.h"
#include "support/error.h"
#include "support/files.h"
#include "support/spelling.h"

namespace gridlock::gpu {
namespace {

constexpr std::string_view kArchitectures =
#include "data/architectures.tsv.inc"
    ;
constexpr std::string_view kGpus =
#include "data/gpus.tsv.inc"
    ;

template <std::unsigned_integral Number>
void read_cell(std::string_view cell, Number& out) {
  out = whole_number<Number>(cell).value();
}
void read_cell(std::string_view cell, bool& out) { out = cell == "1"; }
void read_cell(std::string_view cell, double& out) { std::from_chars(cell.data(), cell.data() + cell.size(), out); }
void read_cell(std::string_view cell, std::string& out) { out = cell; }
void read_cell(std::string_view cell, Kind& out) { out = parse_kind(cell).value(); }
void read_cell(std::string_view cell, ComputeCapability& out) { out = parse_capability(cell).value(); }

void read_cell(std::string_view cell, std::vector<uint32_t>& out) {
  if (cell == "-") return;
  for (const std::string_view number : pieces_of(cell, ',')) read_cell(number, out.emplace_back());
}

void read_cell(std::string_view cell, Dim3& out) {
  std::vector<uint32_t> sizes;
  read_cell(cell, sizes);
  out = {sizes.at(0), sizes.at(1), sizes.at(2)};
}

auto reader_of(const Table::Row& row) {
  return [&row](const Field& field, auto& member) { read_cell(row[field.key], member); };
}

Architecture architecture_in(const Table::Row& row) {
  Architecture arch;
  read_cell(row["cc"], arch.cc);
  visit_architecture_fields(arch, reader_of(row));
  return arch;
}

Gpu gpu_in(const Table::Row& row) {
  Gpu gpu;
  visit_gpu_fields(gpu, reader_of(row));
  gpu.arch = find_architecture(gpu.arch.cc).value();
  return gpu;
}

// "NVIDIA GeForce RTX 4090", "RTX 4090" and "rtx4090" all give "rtx4090".
std::string search_key(std::string_view name) {
  std::string key;
  for (const unsigned char letter : name) {
    if (letter != ' ' && letter != '-' && letter != '_') key += static_cast<char>(std::tolower(letter));
  }
  for (const std::string_view brand : {"nvidia", "geforce", "tesla"}) {
    if (key.starts_with(brand)) key.erase(0, brand.size());
  }
  return key;
}

std::string nearest_id(const std::string& key) {
  const auto distance_to = [&](std::string_view name) {
    const std::string other = search_key(name);
    const bool abbreviates = key.size() >= 3 && (other.starts_with(key) || other.ends_with(key));
    return abbreviates ? 0 : edit_distance(key, other);
  };
  return std::ranges::min(catalogue(), {},
                          [&](const Gpu& gpu) { return std::min(distance_to(gpu.id), distance_to(gpu.name)); })
      .id;
}

bool names_a_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return path.has_parent_path() || path.extension() == ".toml" || std::filesystem::is_regular_file(path, ignored);
}

}  // namespace

std::vector<Gpu> catalogue() {
  const Table table(kGpus);
  std::vector<Gpu> gpus(table.size());
  for (size_t i = 0; i < gpus.size(); ++i) gpus[i] = gpu_in(table[i]);
  return gpus;
}

std::vector<Architecture> architectures() {
  const Table table(kArchitectures);
  std::vector<Architecture> all(table.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = architecture_in(table[i]);
  return all;
}

std::optional<Architecture> find_architecture(ComputeCapability cc) {
  const Table table(kArchitectures);
  for (size_t i = 0; i < table.size(); ++i) {
    if (const Table::Row row = table[i]; row["cc"] == cc.text()) return architecture_in(row);
  }
  return std::nullopt;
}

Gpu find_gpu(std::string_view name) {
  const std::string key = search_key(name);
  const Table table(kGpus);
  for (size_t i = 0; i < table.size(); ++i) {
    const Table::Row row = table[i];
    if (search_key(row["id"]) == key || search_key(row["name"]) == key) return gpu_in(row);
  }
  if (names_a_file(name)) return from_toml(read_file(name), name);
  if (key == "all") {
    throw InputError(
        "name one GPU here; 'all' stands alone, in the --gpu of `gridlock explore` or `gridlock occupancy`");
  }
  throw InputError(fmt::format(
      "unknown GPU '{}'; did you mean '{}'? `gridlock gpus` lists them all, and a TOML file can describe another", name,
      nearest_id(key)));
}

std::vector<Gpu> find_gpus(std::string_view names) {
  if (search_key(names) == "all") return catalogue();
  std::error_code ignored;
  if (names.empty() || std::filesystem::exists(names, ignored)) return {find_gpu(names)};
  std::vector<Gpu> gpus;
  for (const std::string_view name : pieces_of(names, ',')) gpus.push_back(find_gpu(trimmed(name)));
  return gpus;
}

Gpu with_sms(Gpu gpu, uint32_t sms) {
  if (sms == 0 || sms > gpu.sms) {
    throw InputError(
        fmt::format("cannot use {} SMs of {}: choose from 1 to {}, or describe another GPU in a file (`gridlock gpus "
                    "{}` prints one)",
                    sms, gpu.name, gpu.sms, gpu.id));
  }
  if (sms < gpu.sms) gpu.sm_groups.clear();
  gpu.sms = sms;
  return gpu;
}

}  // namespace gridlock::gpu
