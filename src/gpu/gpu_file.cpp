// GPUs to and from TOML.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <sstream>

#include "gpu/catalogue.h"
#include "gpu/fields.h"
#include "support/error.h"
#include "support/lanes.h"
#include "support/numbers.h"
#include "support/spelling.h"

namespace gridlock::gpu {
namespace {

constexpr std::string_view kArchitectureKey = "architecture";

std::string literal(const auto& number) { return fmt::to_string(number); }
std::string literal(const std::vector<uint32_t>& list) { return fmt::format("[{}]", fmt::join(list, ", ")); }
std::string literal(const Dim3& size) { return literal(std::vector{size.x, size.y, size.z}); }

std::string literal(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string literal(const Kind& kind) { return literal(std::string(name_of(kind))); }
std::string literal(const ComputeCapability& cc) { return literal(cc.text()); }

[[noreturn]] void refuse(std::string_view origin, const toml::source_region& where, std::string_view reason) {
  throw InputError(fmt::format("{}:{}: {}", origin, std::max(where.begin.line, 1U), reason));
}

// Reads fields from one TOML table.
class Reader {
 public:
  Reader(const toml::table& table, std::string_view origin) : table_(table), origin_(origin) {}

  void refuse_keys_other_than(const std::vector<std::string_view>& known) const {
    for (const auto& [key, value] : table_) {
      if (std::ranges::find(known, key.str()) != known.end()) continue;
      refuse(origin_, key.source(),
             fmt::format("unknown key '{}'; the nearest is '{}'", key.str(), nearest_of(known, key.str())));
    }
  }

  void require(bool holds, std::string_view key, std::string_view rule) const {
    if (!holds) refuse(origin_, table_.at(key).source(), fmt::format("'{}' must {}", key, rule));
  }

  void operator()(const Field& field, auto& member) const {
    const toml::node* node = table_.get(field.key);
    if (node == nullptr) {
      refuse(
          origin_, table_.source(),
          fmt::format("the key '{}' is missing from the table that starts here; `gridlock gpus {}` prints a whole file",
                      field.key, kDefaultGpu));
    }
    read(field, *node, member);
  }

 private:
  template <std::unsigned_integral Number>
  void read(const Field& field, const toml::node& node, Number& out) const {
    const int64_t value = node.value_exact<int64_t>().value_or(-1);
    require(std::cmp_greater_equal(value, field.least) && std::cmp_less_equal(value, field.most), field.key,
            fmt::format("hold whole numbers from {} to {}", field.least, field.most));
    out = static_cast<Number>(value);
  }

  void read(const Field& field, const toml::node& node, double& out) const {
    out = node.value<double>().value_or(-1);
    require(out >= static_cast<double>(field.least) && out <= static_cast<double>(field.most), field.key,
            fmt::format("be a number from {} to {}", field.least, field.most));
  }

  void read(const Field& field, const toml::node& node, bool& out) const {
    require(node.is_boolean(), field.key, "be true or false");
    out = node.value_or(false);
  }

  void read(const Field& field, const toml::node& node, std::string& out) const {
    out = node.value_or(std::string());
    require(!out.empty(), field.key, "be some text in quotes");
  }

  void read(const Field& field, const toml::node& node, Kind& out) const {
    const std::optional<Kind> kind = parse_kind(node.value_or(std::string_view()));
    require(kind.has_value(), field.key, R"(be "card", "integrated" or "mig")");
    out = *kind;
  }

  void read(const Field& field, const toml::node& node, ComputeCapability& out) const {
    const std::optional<ComputeCapability> cc = parse_capability(node.value_or(std::string_view()));
    require(cc.has_value(), field.key, R"(be a compute capability in quotes, such as "9.0")");
    out = *cc;
  }

  void read(const Field& field, const toml::node& node, std::vector<uint32_t>& out) const {
    require(node.is_array(), field.key, "be a list of numbers, such as [16, 18]");
    for (const toml::node& element : *node.as_array()) read(field, element, out.emplace_back());
  }

  void read(const Field& field, const toml::node& node, Dim3& out) const {
    std::vector<uint32_t> sizes;
    read(field, node, sizes);
    require(sizes.size() == 3, field.key, "be a list of three numbers: x, y and z");
    out = {sizes[0], sizes[1], sizes[2]};
  }

  const toml::table& table_;
  std::string_view origin_;
};

auto key_collector(std::vector<std::string_view>& keys) {
  return [&keys](const Field& field, const auto& /*member*/) { keys.push_back(field.key); };
}

void check_shared_memory(const Reader& reader, const Architecture& arch) {
  const std::vector<uint32_t>& sizes = arch.smem_sizes_kib;
  reader.require(!sizes.empty() && std::ranges::adjacent_find(sizes, std::greater_equal()) == sizes.end(),
                 "smem_sizes_kib", "list at least one size, in ascending order");
  reader.require(arch.smem_per_sm == sizes.back() * 1024, "smem_per_sm",
                 fmt::format("equal the last of 'smem_sizes_kib', which is {} bytes", sizes.back() * 1024));
  reader.require(arch.smem_per_block <= arch.smem_per_block_optin, "smem_per_block",
                 "be at most 'smem_per_block_optin'");
  const uint32_t on_top = arch.params_in_smem ? 0 : arch.smem_reserved_per_block;
  reader.require(round_up(arch.smem_per_block_optin + on_top, arch.smem_alloc_unit) <= arch.smem_per_sm,
                 "smem_per_block_optin", "fit in 'smem_per_sm', together with 'smem_reserved_per_block'");
}

void check_consistency(const Reader& reader, const Architecture& arch) {
  reader.require(arch.threads_per_sm == arch.warps_per_sm * kWarpSize, "threads_per_sm", "be 32 times 'warps_per_sm'");
  reader.require(arch.threads_per_block <= arch.threads_per_sm, "threads_per_block", "be at most 'threads_per_sm'");
  reader.require(arch.regs_per_block <= arch.regs_per_sm, "regs_per_block", "be at most 'regs_per_sm'");
  check_shared_memory(reader, arch);
}

void read_architecture(const Reader& reader, Architecture& arch) {
  std::vector<std::string_view> keys;
  visit_architecture_fields(arch, key_collector(keys));
  reader.refuse_keys_other_than(keys);
  visit_architecture_fields(arch, reader);
  check_consistency(reader, arch);
}

toml::table parse(std::string_view text, std::string_view origin) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    refuse(origin, error.source(), fmt::format("not TOML: {}", error.description()));
  }
}

}  // namespace

std::string to_toml(const Gpu& gpu) {
  std::string text;
  const auto write = [&](const Field& field, const auto& member) {
    fmt::format_to(std::back_inserter(text), "{} = {}{}{}\n", field.key, literal(member),
                   field.note.empty() ? "" : "  # ", field.note);
  };
  visit_gpu_fields(gpu, write);
  text +=
      fmt::format("\n# Without this table, the limits are those of the compute capability.\n[{}]\n", kArchitectureKey);
  visit_architecture_fields(gpu.arch, write);
  return text;
}

Gpu from_toml(std::string_view text, std::string_view origin) {
  const toml::table root = parse(text, origin);
  const Reader reader(root, origin);
  Gpu gpu;
  std::vector<std::string_view> keys = {kArchitectureKey};
  visit_gpu_fields(gpu, key_collector(keys));
  reader.refuse_keys_other_than(keys);
  visit_gpu_fields(gpu, reader);

  if (const toml::node* limits = root.get(kArchitectureKey)) {
    reader.require(limits->is_table(), kArchitectureKey, "be a table: [architecture]");
    read_architecture(Reader(*limits->as_table(), origin), gpu.arch);
  } else {
    const std::optional<Architecture> known = find_architecture(gpu.arch.cc);
    reader.require(known.has_value(), "cc",
                   "be one that gridlock knows, unless an [architecture] table gives its limits");
    gpu.arch = *known;
  }
  return gpu;
}

}  // namespace gridlock::gpu
