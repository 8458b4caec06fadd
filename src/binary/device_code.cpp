#include "binary/device_code.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "binary/cubin.h"
#include "binary/embedded_ptx.h"
#include "binary/grid_functions.h"
#include "binary/ptxas.h"
#include "binary/symbols.h"

namespace gridlock::binary {
namespace {

// Above this, ptxas is asked about one kernel at a time: a program launches few of a large module's kernels.
constexpr size_t kLargeModuleBytes = 256 << 10;
// Sixty-four instructions: more than a call of printf or assert takes.
constexpr uint64_t kLongestComplaintBytes = 1024;

constexpr const char* kProgram = "the program";

bool is_cubin(const Entry& entry) { return entry.kind == Entry::Kind::kCubin; }

// The entries that may yield PTX for this GPU, the best first.
std::vector<const Entry*> ptx_candidates(const Fatbin& fatbin, unsigned sm) {
  std::vector<const Entry*> candidates;
  for (const Entry& entry : fatbin) {
    const bool fits = entry.target.ptx_runs_on(sm) || entry.target.sm > sm;
    if (fits && entry.kind != Entry::Kind::kOther) candidates.push_back(&entry);
  }
  std::ranges::sort(candidates, {}, [&](const Entry* entry) {
    const bool too_new = entry->target.sm > sm;
    const int direction = too_new ? 1 : -1;
    return std::tuple(too_new, direction * static_cast<int>(entry->target.sm),
                      direction * static_cast<int>(entry->target.reach), is_cubin(*entry));
  });
  return candidates;
}

std::vector<std::string> ptx_in(const Entry& entry) {
  if (is_cubin(entry)) return embedded_ptx(Elf(entry.contents()));
  return {entry.contents()};
}

struct Choice {
  const Entry* entry;
  std::vector<std::string> modules;
};

std::optional<Choice> best_ptx(const Fatbin& fatbin, unsigned sm) {
  for (const Entry* entry : ptx_candidates(fatbin, sm)) {
    if (auto modules = ptx_in(*entry); !modules.empty()) return Choice{entry, std::move(modules)};
  }
  return std::nullopt;
}

// NVIDIA's libcudadevrt, whose functions gridlock must supply itself.
bool is_device_runtime(const Choice& choice) {
  return choice.modules.front().find("_cuda_device_runtime_") != std::string::npos;
}

std::vector<Choice> best_ptx(const Image& image, unsigned sm) {
  std::vector<Choice> choices;
  for (const Fatbin& object : image.prelinked) {
    auto choice = best_ptx(object, sm);
    if (choice && !is_device_runtime(*choice)) choices.push_back(std::move(*choice));
  }
  if (!choices.empty()) return choices;
  if (auto choice = best_ptx(image.fatbin, sm)) choices.push_back(std::move(*choice));
  return choices;
}

// "libtorch_cuda.so", if the image is part of a library.
std::string owner_of(const Image& image) {
  Dl_info object{};
  const bool is_loaded = !image.fatbin.empty() && dladdr(image.fatbin.front().payload.data(), &object) != 0;
  const std::string name = is_loaded ? std::filesystem::path(object.dli_fname).filename() : "";
  return name.find(".so") != std::string::npos ? name : kProgram;
}

[[noreturn]] void fail_without_ptx(const Image& image) {
  std::set<Target> targets;
  for (const Entry& entry : image.fatbin) targets.insert(entry.target);
  std::string names;
  for (const Target target : targets) names += (names.empty() ? " for " : ", ") + target.name();
  const std::string owner = owner_of(image);
  throw InputError(fmt::format(
      "{} has machine code{} but no PTX that this GPU can run, and gridlock runs PTX. {}Build it "
      "with nvcc -arch=sm_{}, which keeps the PTX, or add -lineinfo; with clang, --cuda-include-ptx=all",
      owner, names, owner != kProgram ? "Only its kernels are lost: its copies, and other kernels, work. " : "",
      targets.empty() ? 90 : targets.begin()->sm));
}

// The cubin that the driver would load.
const Entry* cubin_for(const Fatbin& fatbin, unsigned sm) {
  const Entry* best = nullptr;
  for (const Entry& entry : fatbin) {
    if (is_cubin(entry) && entry.target.cubin_runs_on(sm) && (best == nullptr || entry.target > best->target)) {
      best = &entry;
    }
  }
  return best;
}

const Entry* nearest_cubin(const Fatbin& fatbin, unsigned sm) {
  const auto distance = [&](const Entry& entry) {
    return std::max(entry.target.sm, sm) - std::min(entry.target.sm, sm);
  };
  const Entry* best = nullptr;
  for (const Entry& entry : fatbin) {
    if (is_cubin(entry) && (best == nullptr || distance(entry) < distance(*best))) best = &entry;
  }
  return best;
}

ResourceTable kernels_in(const Entry& cubin) { return kernels_of(Elf(cubin.contents())); }

}  // namespace

DeviceCode::DeviceCode(Image image, Options options) : image_(std::move(image)), options_(std::move(options)) {}

bool DeviceCode::choose_ptx() {
  if (ptx_) return true;
  for (Choice& choice : best_ptx(image_, options_.sm)) {
    if (!ptx_) ptx_.emplace();
    ptx_->target = std::max(ptx_->target, choice.entry->target);
    for (std::string& module : choice.modules) {
      ptx_->modules.push_back(std::make_shared<const std::string>(std::move(module)));
      ptxas_options_.push_back(choice.entry->ptxas_options);
    }
  }
  if (ptx_ && std::ranges::any_of(ptx_->modules, [](const auto& module) { return calls_grid_functions(*module); })) {
    ptx_->modules.push_back(std::make_shared<const std::string>(grid_functions()));
    ptxas_options_.emplace_back();
  }
  return ptx_.has_value();
}

const Ptx& DeviceCode::ptx() {
  if (!choose_ptx()) fail_without_ptx(image_);
  return *ptx_;
}

std::optional<Target> DeviceCode::newer_machine_code() {
  const Entry* cubin = cubin_for(image_.fatbin, options_.sm);
  return cubin != nullptr && cubin->target.sm > ptx().target.sm ? std::optional(cubin->target) : std::nullopt;
}

std::optional<DeviceCode::Figures> DeviceCode::assembled_for(Target target, std::string_view wanted) {
  Assembly assembly{.target = target, .link = !image_.prelinked.empty() || ptx().modules.size() > 1};
  for (size_t index = 0; index < ptx().modules.size(); ++index) {
    assembly.modules.push_back({*ptx().modules[index], ptxas_options_[index]});
  }
  if (!assembly.link && assembly.modules.front().ptx.size() > kLargeModuleBytes) assembly.entry = wanted;
  auto table = assembled_kernels(assembly, options_.cache);
  if (!table) return std::nullopt;
  return Figures{std::move(*table), assembly.entry.empty()};
}

DeviceCode::Figures DeviceCode::estimated(std::string_view wanted) {
  const Entry* cubin = nearest_cubin(image_.fatbin, options_.sm);
  auto figures = cubin != nullptr ? Figures{kernels_in(*cubin)} : assembled_for(ptx().target, wanted);
  if (!figures) {
    throw InputError(
        fmt::format("cannot tell how many registers the kernels use: there is no machine code, and ptxas is missing or "
                    "refuses the PTX. Put the toolkit that built it on PATH, or build with nvcc -arch={}",
                    ptx().target.name()));
  }
  for (auto& [symbol, used] : figures->table) {
    if (options_.max_registers != 0) used.registers = std::min(used.registers, options_.max_registers);
    used.estimated = true;
  }
  return std::move(*figures);
}

DeviceCode::Figures DeviceCode::figures(std::string_view wanted) {
  if (const Entry* cubin = cubin_for(image_.fatbin, options_.sm)) return {kernels_in(*cubin)};
  if (choose_ptx() && ptx().target.ptx_runs_on(options_.sm)) {
    if (auto exact = assembled_for({options_.sm, ptx().target.reach}, wanted)) return std::move(*exact);
  }
  return estimated(wanted);
}

void DeviceCode::learn(std::string_view wanted) {
  if (known_.is_complete || known_.table.contains(wanted)) return;
  Figures learnt = figures(wanted);
  known_.table.merge(learnt.table);
  known_.is_complete = learnt.is_complete;
}

const ResourceTable& DeviceCode::kernels() {
  learn({});
  return known_.table;
}

const Resources& DeviceCode::resources(std::string_view symbol) {
  learn(symbol);
  const auto kernel = known_.table.find(symbol);
  if (kernel == known_.table.end()) throw InputError(fmt::format("the module has no kernel {}", demangle(symbol)));
  return kernel->second;
}

void DeviceCode::require_stub_in_machine_code(std::string_view symbol, bool complains) {
  const Entry* entry = cubin_for(image_.fatbin, options_.sm);
  if (entry == nullptr || entry->target == ptx().target) return;
  const std::string bytes = entry->contents();
  const Elf cubin(bytes);
  if (complains ? code_bytes(cubin, symbol) <= kLongestComplaintBytes : !has_work(cubin, symbol)) return;
  throw Unsupported(fmt::format(
      "{0} has machine code for {1}, but {3} in the PTX of {4}, which is for {2}, and gridlock runs PTX. Build it with "
      "nvcc -arch={1}, or add -lineinfo",
      demangle(symbol), entry->target.name(), ptx().target.name(), complains ? "only reports an error" : "is empty",
      owner_of(image_)));
}

bool has_ptx(const Image& image) { return !best_ptx(image, 0).empty(); }

void require_ptx(const std::vector<Image>& images) {
  const auto lists_ptx = [](const Image& image) {
    return std::ranges::count(image.fatbin, Entry::Kind::kPtx, &Entry::kind) > 0;
  };
  if (std::ranges::any_of(images, lists_ptx)) return;  // the usual case, which needs nothing decompressed
  const Image* lacking = nullptr;
  for (const Image& image : images) {
    const Entry* cubin = nearest_cubin(image.fatbin, 0);
    if (cubin == nullptr || kernels_in(*cubin).empty()) continue;
    if (has_ptx(image)) return;
    lacking = &image;
  }
  if (lacking != nullptr) fail_without_ptx(*lacking);
}

}  // namespace gridlock::binary
