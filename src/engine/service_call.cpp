#include "engine/service_call.h"

#include <fmt/core.h>

#include <algorithm>

#include "abi/device_runtime.h"
#include "engine/atomics.h"
#include "engine/device_runtime.h"
#include "engine/fault.h"
#include "services/services.h"
#include "support/error.h"

namespace gridlock::engine {
namespace {

constexpr uint64_t kClockReadTicks = 16;
constexpr uint64_t kTimerStepNanoseconds = 32;
// %globaltimer is the time of day, and programs take 0 for "not set".
constexpr uint64_t kTimerStart = uint64_t{1} << 60;
constexpr uint64_t kHeapAlignment = 16;

report::Cause cause_of(abi::Fault fault) {
  if (fault == abi::Fault::kBarrierMisuse) return report::Cause::kBarrierDivergence;
  return fault == abi::Fault::kMisaligned ? report::Cause::kMisaligned : report::Cause::kOutOfBounds;
}

class ServiceCall final : public abi::WarpCall {
 public:
  ServiceCall(Processor& processor, Block& block, uint32_t warp, uint32_t site)
      : processor_(processor),
        machine_(processor.machine()),
        memory_(processor.memory_unit()),
        block_(block),
        grid_(block.grid()),
        warp_(warp),
        site_(site) {}

  void read(unsigned lane, abi::Access access, uint64_t address, std::span<std::byte> into, size_t alignment) override {
    const MemoryUnit::Request request{block_, warp_, site_, access, false, into.size(), alignment};
    memory_.read(request, locate(request, lane, address, true), into.data());
    if (!grid_.program().steers_polling(site_)) return;
    uint64_t head = 0;
    std::memcpy(&head, into.data(), std::min(into.size(), sizeof head));
    block_.warp(warp_).seen += mix(address, head);
  }

  void write(unsigned lane, abi::Access access, uint64_t address, std::span<const std::byte> from,
             size_t alignment) override {
    const MemoryUnit::Request request{block_, warp_, site_, access, true, from.size(), alignment};
    memory_.write(request, locate(request, lane, address, false, from.data()), from.data());
  }

  View view(abi::Space space, uint64_t address) override {
    if (processor_.observer() != nullptr || !machine_.observers.empty() || grid_.program().steers_polling(site_))
      return {};
    return memory_.view(block_, space, address);
  }

  void reduce(unsigned lane, abi::Access access, uint64_t address, uint64_t operand, size_t bytes) override {
    const MemoryUnit::Request request{block_, warp_, site_, access, true, bytes, bytes};
    const Place place = locate(request, lane, address, true);
    uint64_t old = 0;
    if (place.storage == nullptr) return;
    if (apply({access.atomic, bytes, place.space == abi::Space::kGlobal, 1, &operand, &operand, &old}, place.storage))
      memory_.note_writer(request, place);
  }

  uint64_t clock_ticks() override {
    if (grid_.program().steers_polling(site_)) block_.warp(warp_).read_deadline = true;
    return block_.advance_clock(warp_, processor_.now(), kClockReadTicks);
  }

  uint64_t clock_nanoseconds() override {
    const uint64_t nanoseconds = static_cast<unsigned __int128>(clock_ticks()) * 1000 / machine_.gpu.clock_mhz;
    return kTimerStart + nanoseconds / kTimerStepNanoseconds * kTimerStepNanoseconds;
  }

  void sleep(uint64_t nanoseconds) override {
    // PTX allows no sleep at all, so a wait whose end does not depend on time need not run its clock ahead.
    const auto& parts = block_.warp(warp_).parts;
    if (std::ranges::all_of(parts, [](const Part& part) { return part.pace == Part::Pace::kWaiting; })) return;
    const bool paced = std::ranges::count(parts, Part::Pace::kPaced, &Part::pace) > 0;
    block_.advance_clock(warp_, paced ? 0 : processor_.now(), nanoseconds * machine_.gpu.clock_mhz / 1000);
  }

  void print(Stream stream, const std::string& text) override {
    if (!machine_.silent) machine_.output.add(stream, text);
  }

  uint64_t allocate(uint64_t bytes, uint64_t alignment) override {
    const Launch& launch = grid_.launch;
    const uint64_t limit = launch.heap_bytes;
    if (!std::has_single_bit(alignment) || alignment > limit) return 0;
    if (bytes == 0 || bytes > limit || machine_.memory.heap_bytes(launch.tenant) > limit - bytes) return 0;
    return machine_.memory.allocate(
        {.bytes = bytes, .kind = memory::Kind::kHeap, .device = launch.device, .tenant = launch.tenant},
        std::max(alignment, kHeapAlignment));
  }

  void free(unsigned lane, uint64_t address) override {
    if (address == 0) return;
    const auto allocation = machine_.memory.nearest(address);
    const bool from_heap = allocation && allocation->kind == memory::Kind::kHeap && allocation->address == address;
    if (!from_heap || !machine_.memory.free(address)) {
      const report::Cause cause = from_heap ? report::Cause::kUseAfterFree : report::Cause::kOutOfBounds;
      throw KernelFault{abi::Fault::kIllegalAddress,
                        finding_about(culprit(lane), cause,
                                      from_heap ? "frees memory twice" : "frees a pointer that malloc did not return",
                                      "frees " + machine_.memory.describe(address))};
    }
    memory_.forget_allocations();
  }

  [[noreturn]] void fault(unsigned lane, abi::Fault fault, const std::string& misuse) override {
    if (!misuse.empty()) {
      throw KernelFault{fault, finding_about(culprit(lane), cause_of(fault), misuse, "here")};
    }
    if (!grid_.launch.cooperative && std::ranges::count(grid_.info().grid_sync_traps, site_) > 0) {
      throw grid_sync_without_cooperative_launch(culprit(lane));
    }
    throw KernelFault{fault};
  }

  void call_runtime() {
    grid_.launch.runtime->serve(*this, grid_.launch.grid.index_of(block_.place()), warp_);
    memory_.forget_allocations();
  }

  [[nodiscard]] Culprit culprit(unsigned lane) const {
    return {block_, warp_, lane, grid_.info().sites[site_].position};
  }

 private:
  Place locate(const MemoryUnit::Request& request, unsigned lane, uint64_t address, bool reads,
               const std::byte* data = nullptr) {
    const Place place = memory_.locate(request, lane, address);
    if (Observer* observer = processor_.observer()) {
      PerLane<Place> places;
      places[lane] = place;
      observer->accessing(block_, warp_,
                          {site_, request.access, reads, request.writes, request.bytes, lane_bit(lane), places});
    }
    if (!machine_.observers.empty() && place.storage != nullptr) {
      PerLane<uint64_t> addresses{};
      addresses[lane] = place.address;
      Accesses accesses{site_,          request.access, reads, request.writes, static_cast<uint32_t>(request.bytes),
                        lane_bit(lane), addresses};
      accesses.access.space = place.space;
      accesses.data = data;
      machine_.tell(&Observer::touching, block_, warp_, accesses);
    }
    return place;
  }

  Processor& processor_;
  Machine& machine_;
  MemoryUnit& memory_;
  Block& block_;
  Grid& grid_;
  uint32_t warp_;
  uint32_t site_;
};

}  // namespace

abi::Service find_service(std::string_view name) {
  if (name != abi::kDeviceRuntimeService) return services::find(name);
  return [](abi::WarpCall& call) { static_cast<ServiceCall&>(call).call_runtime(); };
}

void call_service(Processor& processor, Block& block, uint32_t warp, uint32_t number, LaneMask lanes) {
  const abi::Site& site = block.grid().info().sites[number];
  if (processor.observer() != nullptr) processor.observer()->calling(block, warp, number, lanes, processor.values);
  processor.machine().tell(&Observer::calling, block, warp, number, lanes, processor.values);
  ServiceCall call(processor, block, warp, number);
  call.lanes = lanes;
  call.variant = site.variant;
  call.values = processor.values;
  try {
    block.grid().program().service(site.service)(call);
  } catch (const Unsupported& lack) {
    throw KernelFault{abi::Fault::kIllegalInstruction,
                      finding_about(call.culprit(first_lane(lanes)), report::Cause::kUnsupported,
                                    fmt::format("needs {}", lack.what()), "used here")};
  }
}

}  // namespace gridlock::engine
