// The queries of nvidia-smi that scripts parse. It has NVIDIA's own syntax, in which `-lms` is one option.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "management/cards.h"
#include "support/error.h"
#include "support/text.h"

namespace gridlock::management {
namespace {

constexpr int kInvalidArgument = 2;
constexpr std::string_view kUnknown = "[N/A]";

struct Field {
  std::string_view name;
  std::string_view other_name;
  std::string_view unit;
  std::string (*value)(const Card&) = nullptr;  // null: a sensor or setting that the card lacks
};

std::string mebibytes(const Card& card) { return std::to_string(card.gpu.memory_bytes >> 20); }
std::string megahertz(const Card& card) { return std::to_string(card.gpu.clock_mhz); }
std::string zero(const Card& /*card*/) { return "0"; }

constexpr Field kFields[] = {
    {"index", "", "", [](const Card& card) { return std::to_string(card.index); }},
    {"count", "", "", [](const Card&) { return std::to_string(cards_of_run().size()); }},
    {"name", "gpu_name", "", [](const Card& card) { return card.name; }},
    {"uuid", "gpu_uuid", "", [](const Card& card) { return card.uuid; }},
    {"pci.bus_id", "gpu_bus_id", "", [](const Card& card) { return card.pci.text(8); }},
    {"compute_cap", "", "", [](const Card& card) { return card.gpu.arch.cc.text(); }},
    {"compute_mode", "", "", [](const Card&) { return std::string("Default"); }},
    {"driver_version", "", "", [](const Card&) { return std::string(kDriverVersion); }},
    {"memory.total", "", "MiB", mebibytes},
    {"memory.free", "", "MiB", mebibytes},
    {"memory.used", "", "MiB", zero},
    {"memory.reserved", "", "MiB", zero},
    {"utilization.gpu", "", "%", zero},
    {"utilization.memory", "", "%", zero},
    {"clocks.current.sm", "clocks.sm", "MHz", megahertz},
    {"clocks.current.graphics", "clocks.gr", "MHz", megahertz},
    {"clocks.max.sm", "", "MHz", megahertz},
    {"clocks.max.graphics", "clocks.max.gr", "MHz", megahertz},
    {"clocks.current.memory", "clocks.mem", "MHz"},
    {"clocks.max.memory", "clocks.max.mem", "MHz"},
    {"display_active"},
    {"display_mode"},
    {"fan.speed", "", "%"},
    {"mig.mode.current"},
    {"persistence_mode"},
    {"power.draw", "", "W"},
    {"power.limit", "", "W"},
    {"pstate"},
    {"serial", "gpu_serial"},
    {"temperature.gpu"},
    {"temperature.memory"},
    {"vbios_version"},
};

struct Request {
  bool list = false;
  bool version = false;
  std::optional<std::string_view> ids;
  std::optional<std::string_view> fields;
  std::optional<std::string_view> process_fields;
  std::optional<std::string_view> format;

  [[nodiscard]] bool has_format(std::string_view word) const {
    return std::ranges::count(pieces_of(format.value_or(""), ','), word, trimmed) > 0;
  }
};

std::optional<std::string_view>& value_named(Request& request, std::string_view option) {
  if (option == "-i" || option == "--id") return request.ids;
  if (option == "--query-gpu") return request.fields;
  if (option == "--query-compute-apps") return request.process_fields;
  if (option == "--format") return request.format;
  throw InputError(fmt::format(
      "gridlock's nvidia-smi lacks {}. It has -L, -i, --version, --query-gpu, --query-compute-apps and --format",
      option));
}

Request parse(const std::vector<std::string_view>& words) {
  Request request;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "-L" || *word == "--list-gpus") {
      request.list = true;
    } else if (*word == "--version") {
      request.version = true;
    } else {
      const size_t equals = word->find('=');
      std::optional<std::string_view>& value = value_named(request, word->substr(0, equals));
      if (equals == std::string_view::npos && word + 1 == words.end())
        throw InputError(fmt::format("Missing value for {} argument.", *word));
      value = equals != std::string_view::npos ? word->substr(equals + 1) : *++word;
    }
  }
  if (request.format && !request.has_format("csv")) throw InputError("\"--format=\" must include \"csv\".");
  return request;
}

std::vector<Card> cards_named(std::optional<std::string_view> ids) {
  std::vector<Card> all = cards_of_run();
  if (!ids) return all;
  std::vector<Card> chosen;
  for (const std::string_view piece : pieces_of(*ids, ',')) {
    const std::string id(trimmed(piece));
    const auto card = std::ranges::find_if(all, [&](const Card& one) {
      return id == std::to_string(one.index) || id == one.uuid || one.pci.is_named_by(id.c_str());
    });
    if (card == all.end()) throw InputError("No devices were found");
    chosen.push_back(*card);
  }
  return chosen;
}

const Field& field_named(std::string_view name) {
  const Field* field = std::ranges::find_if(
      kFields, [&](const Field& one) { return !name.empty() && (one.name == name || one.other_name == name); });
  if (field == std::end(kFields)) throw InputError(fmt::format("Field \"{}\" is not a valid field to query.", name));
  return *field;
}

void print_row(const std::vector<Field>& fields, auto cell) {
  std::vector<std::string> cells(fields.size());
  std::ranges::transform(fields, cells.begin(), cell);
  fmt::print("{}\n", fmt::join(cells, ", "));
}

void print_query(const Request& request, const std::vector<Card>& cards) {
  std::vector<Field> fields;
  for (const std::string_view name : pieces_of(request.fields.value(), ','))
    fields.push_back(field_named(trimmed(name)));
  if (!request.has_format("noheader")) {
    print_row(fields, [](const Field& field) {
      return field.unit.empty() ? std::string(field.name) : fmt::format("{} [{}]", field.name, field.unit);
    });
  }
  for (const Card& card : cards) {
    print_row(fields, [&](const Field& field) {
      if (field.value == nullptr) return std::string(kUnknown);
      const bool is_bare = field.unit.empty() || request.has_format("nounits");
      return is_bare ? field.value(card) : fmt::format("{} {}", field.value(card), field.unit);
    });
  }
}

std::string cuda_version() { return fmt::format("{}.{}", kCudaVersion / 1000, kCudaVersion % 1000 / 10); }

void print_summary(const std::vector<Card>& cards) {
  const auto line = [](const std::string& text) { fmt::print("| {:<87} |\n", text); };
  const auto rule = [] { fmt::print("+{:-<89}+\n", ""); };
  const auto row = [&](const auto&... cells) { line(fmt::format("{:>3}  {:<38} {:<18} {:>24}", cells...)); };
  rule();
  line(fmt::format("NVIDIA-SMI {0:<22} Driver Version: {0:<14} CUDA Version: {1}", kDriverVersion, cuda_version()));
  rule();
  row("GPU", "Name", "Bus-Id", "Memory-Usage");
  for (const Card& card : cards) row(card.index, card.name, card.pci.text(8), "0MiB / " + mebibytes(card) + "MiB");
  rule();
  line("These GPUs are gridlock's, and run on the CPU.");
  rule();
}

void answer(const Request& request) {
  const std::vector<Card> cards = cards_named(request.ids);
  if (request.version) {
    fmt::print("NVIDIA-SMI version  : {0}\nDRIVER version      : {0}\nCUDA Version        : {1}\n", kDriverVersion,
               cuda_version());
  } else if (request.list) {
    for (const Card& card : cards) fmt::print("GPU {}: {} (UUID: {})\n", card.index, card.name, card.uuid);
  } else if (request.fields) {
    print_query(request, cards);
  } else if (!request.process_fields) {
    print_summary(cards);
  } else if (!request.has_format("noheader")) {
    fmt::print("{}\n", fmt::join(pieces_of(*request.process_fields, ','), ", "));
  }
}

}  // namespace
}  // namespace gridlock::management

int main(int argc, char** argv) {
  try {
    gridlock::management::answer(gridlock::management::parse({argv + 1, argv + argc}));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return gridlock::management::kInvalidArgument;
  }
}
