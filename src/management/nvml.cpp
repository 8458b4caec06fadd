// NVML's queries. Its header is not needed to build gridlock, so its structures and numbers are written out here.
#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "gpu/attributes.h"
#include "management/cards.h"

#define NVML extern "C" __attribute__((visibility("default")))

namespace gridlock::management {

enum class Status : uint32_t {  // NOLINT(performance-enum-size): as NVML returns it
  kSuccess = 0,
  kUninitialised = 1,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNotFound = 6,
  kInsufficientSize = 7,
  kDriverNotLoaded = 9,
  kVersionMismatch = 25,
};

struct Memory {
  uint64_t total, free, used;
};

struct VersionedMemory {
  uint32_t version;
  uint64_t total, reserved, free, used;
};

struct Utilisation {
  uint32_t gpu, memory;
};

struct PciInfo {
  std::array<char, 16> short_text;
  int domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> text;
};

namespace {

using Device = const Card*;

constexpr uint32_t kSecondMemoryVersion = 2 << 24 | sizeof(VersionedMemory);
constexpr int kPciDeviceAttribute = 139;
constexpr int kPciSubsystemAttribute = 140;
constexpr int kMemoryClockAttribute = 36;

std::atomic<int> users = 0;

const std::vector<Card>& cards() {
  static const auto& all = *new std::vector<Card>(cards_of_run());
  return all;
}

template <class T>
Status store(T* result, std::type_identity_t<T> value) {
  if (result == nullptr) return Status::kInvalidArgument;
  *result = value;
  return Status::kSuccess;
}

Status store_text(char* result, unsigned room, std::string_view text) {
  if (result == nullptr) return Status::kInvalidArgument;
  if (room <= text.size()) return Status::kInsufficientSize;
  result[text.copy(result, room)] = '\0';
  return Status::kSuccess;
}

Status once_initialised(auto answer) { return users > 0 ? answer() : Status::kUninitialised; }

Status about(Device device, auto answer) {
  return once_initialised([&] {
    const bool is_known = std::ranges::any_of(cards(), [&](const Card& card) { return &card == device; });
    return is_known ? answer(*device) : Status::kInvalidArgument;
  });
}

Status find_card(Device* result, Status otherwise, auto fits) {
  return once_initialised([&] {
    const auto card = std::ranges::find_if(cards(), fits);
    return card != cards().end() ? store(result, &*card) : otherwise;
  });
}

PciInfo pci_info(const Card& card) {
  PciInfo info{.domain = card.pci.domain,
               .bus = card.pci.bus,
               .device = card.pci.device,
               .device_id = gpu::attribute(card.gpu, kPciDeviceAttribute).value_or(0),
               .subsystem_id = gpu::attribute(card.gpu, kPciSubsystemAttribute).value_or(0)};
  card.pci.text().copy(info.short_text.data(), info.short_text.size() - 1);
  card.pci.text(8).copy(info.text.data(), info.text.size() - 1);
  return info;
}

uint32_t architecture_of(const Card& card) {
  constexpr auto kFamilies = std::to_array<std::string_view>(
      {"Kepler", "Maxwell", "Pascal", "Volta", "Turing", "Ampere", "Ada", "Hopper", "Blackwell"});
  constexpr uint32_t kKepler = 2;
  const auto* family =
      std::ranges::find_if(kFamilies, [&](std::string_view name) { return card.gpu.arch.family.starts_with(name); });
  return family != kFamilies.end() ? kKepler + (family - kFamilies.begin()) : ~uint32_t{0};
}

}  // namespace

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define ALSO_NAMED(function, name) NVML __attribute__((alias(#function))) decltype(function) name;

NVML Status nvmlInit_v2() {
  try {
    cards();
  } catch (const std::exception&) {
    return Status::kDriverNotLoaded;
  }
  ++users;
  return Status::kSuccess;
}
ALSO_NAMED(nvmlInit_v2, nvmlInit)
NVML Status nvmlInitWithFlags(unsigned /*flags*/) { return nvmlInit_v2(); }

NVML Status nvmlShutdown() {
  return once_initialised([] {
    --users;
    return Status::kSuccess;
  });
}

NVML const char* nvmlErrorString(Status status) {
  switch (status) {
      // clang-format off
    case Status::kSuccess: return "Success";
    case Status::kUninitialised: return "Uninitialized";
    case Status::kInvalidArgument: return "Invalid Argument";
    case Status::kNotSupported: return "Not Supported";
    case Status::kNotFound: return "Not Found";
    case Status::kInsufficientSize: return "Insufficient Size";
    case Status::kDriverNotLoaded: return "Driver Not Loaded";
    case Status::kVersionMismatch: return "Argument Version Mismatch";
      // clang-format on
  }
  return "Unknown Error";
}

NVML Status nvmlSystemGetDriverVersion(char* text, unsigned room) {
  return once_initialised([&] { return store_text(text, room, kDriverVersion); });
}

NVML Status nvmlSystemGetNVMLVersion(char* text, unsigned room) {
  return store_text(text, room, std::to_string(kCudaVersion / 1000) + '.' + std::string(kDriverVersion));
}

NVML Status nvmlSystemGetCudaDriverVersion_v2(int* version) { return store(version, kCudaVersion); }
ALSO_NAMED(nvmlSystemGetCudaDriverVersion_v2, nvmlSystemGetCudaDriverVersion)

NVML Status nvmlDeviceGetCount_v2(unsigned* count) {
  return once_initialised([&] { return store(count, cards().size()); });
}
ALSO_NAMED(nvmlDeviceGetCount_v2, nvmlDeviceGetCount)

NVML Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  return find_card(device, Status::kInvalidArgument, [&](const Card& card) { return card.index == index; });
}
ALSO_NAMED(nvmlDeviceGetHandleByIndex_v2, nvmlDeviceGetHandleByIndex)

NVML Status nvmlDeviceGetHandleByUUID(const char* uuid, Device* device) {
  if (uuid == nullptr) return Status::kInvalidArgument;
  return find_card(device, Status::kNotFound, [&](const Card& card) { return card.uuid == uuid; });
}

NVML Status nvmlDeviceGetHandleByPciBusId_v2(const char* address, Device* device) {
  if (address == nullptr) return Status::kInvalidArgument;
  return find_card(device, Status::kNotFound, [&](const Card& card) { return card.pci.is_named_by(address); });
}
ALSO_NAMED(nvmlDeviceGetHandleByPciBusId_v2, nvmlDeviceGetHandleByPciBusId)

NVML Status nvmlDeviceGetName(Device device, char* text, unsigned room) {
  return about(device, [&](const Card& card) { return store_text(text, room, card.name); });
}

NVML Status nvmlDeviceGetUUID(Device device, char* text, unsigned room) {
  return about(device, [&](const Card& card) { return store_text(text, room, card.uuid); });
}

NVML Status nvmlDeviceGetCudaComputeCapability(Device device, unsigned* major, unsigned* minor) {
  return about(device, [&](const Card& card) {
    return std::max(store(major, card.gpu.arch.cc.major), store(minor, card.gpu.arch.cc.minor));
  });
}

NVML Status nvmlDeviceGetMemoryInfo_v2(Device device, VersionedMemory* memory) {
  if (memory != nullptr && memory->version != kSecondMemoryVersion) return Status::kVersionMismatch;
  return about(device, [&](const Card& card) {
    return store(memory, {kSecondMemoryVersion, card.gpu.memory_bytes, 0, card.gpu.memory_bytes, 0});
  });
}

// The clocks are numbered: graphics, SM, memory.
NVML Status nvmlDeviceGetMaxClockInfo(Device device, unsigned clock, unsigned* mhz) {
  return about(device, [&](const Card& card) {
    if (clock > 2) return Status::kNotSupported;
    return store(mhz, clock < 2 ? card.gpu.clock_mhz : gpu::attribute(card.gpu, kMemoryClockAttribute).value() / 1000);
  });
}
ALSO_NAMED(nvmlDeviceGetMaxClockInfo, nvmlDeviceGetClockInfo)

#define FIGURE(name, Type, ...)                                                                          \
  NVML Status nvmlDevice##name(Device device, std::add_pointer_t<Type> result, ...) {                    \
    return about(device, [&]([[maybe_unused]] const Card& card) { return store(result, __VA_ARGS__); }); \
  }

FIGURE(GetIndex, unsigned, card.index)
FIGURE(GetMinorNumber, unsigned, card.index)
FIGURE(GetArchitecture, uint32_t, architecture_of(card))
FIGURE(GetMemoryInfo, Memory, {card.gpu.memory_bytes, card.gpu.memory_bytes, 0})
FIGURE(GetMemoryBusWidth, unsigned, card.gpu.memory_bus_bits)
FIGURE(GetUtilizationRates, Utilisation, {})
FIGURE(GetPciInfo, PciInfo, pci_info(card))
FIGURE(GetPciInfo_v2, PciInfo, pci_info(card))
FIGURE(GetPciInfo_v3, PciInfo, pci_info(card))
FIGURE(GetComputeMode, unsigned, 0)  // any process may use it
FIGURE(GetVirtualizationMode, unsigned, 0)
FIGURE(IsMigDeviceHandle, unsigned, 0)
// The length of a list that stays empty.
FIGURE(GetComputeRunningProcesses, unsigned, 0)
FIGURE(GetComputeRunningProcesses_v2, unsigned, 0)
FIGURE(GetComputeRunningProcesses_v3, unsigned, 0)
FIGURE(GetGraphicsRunningProcesses_v3, unsigned, 0)

// As on a card that lacks the sensor, link or feature. Callers expect this answer.
#define LACKING(name)                                                        \
  NVML Status nvmlDevice##name(Device device, ...) {                         \
    return about(device, [](const Card&) { return Status::kNotSupported; }); \
  }

LACKING(GetBrand)
LACKING(GetCpuAffinity)
LACKING(GetCpuAffinityWithinScope)
LACKING(GetCurrPcieLinkGeneration)
LACKING(GetCurrPcieLinkWidth)
LACKING(GetEccMode)
LACKING(GetEnforcedPowerLimit)
LACKING(GetFanSpeed)
LACKING(GetGpuFabricInfo)
LACKING(GetGpuFabricInfoV)
LACKING(GetMemoryAffinity)
LACKING(GetMigMode)
LACKING(GetNumaNodeId)
LACKING(GetNumGpuCores)
LACKING(GetNvLinkCapability)
LACKING(GetNvLinkRemoteDeviceType)
LACKING(GetNvLinkRemotePciInfo_v2)
LACKING(GetNvLinkState)
LACKING(GetP2PStatus)
LACKING(GetPerformanceState)
LACKING(GetPersistenceMode)
LACKING(GetPowerManagementLimit)
LACKING(GetPowerUsage)
LACKING(GetSerial)
LACKING(GetTemperature)
LACKING(GetTemperatureV)
LACKING(GetTotalEnergyConsumption)
LACKING(GetVbiosVersion)

}  // namespace gridlock::management
