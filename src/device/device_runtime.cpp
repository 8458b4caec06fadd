// The functions that a kernel calls to launch others.
#include "device/device_runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "abi/device_runtime.h"
#include "device/children.h"
#include "device/launch.h"
#include "device/module.h"
#include "device/occupancy.h"
#include "engine/device_runtime.h"
#include "gpu/attributes.h"
#include "services/access.h"

namespace gridlock::device {
namespace {

using Caller = Children::Caller;

// A kernel gets the runtime API's codes, whichever API launched it.
struct Status {
  uint64_t code;
  std::string_view name;
  std::string_view description;
};
constexpr Status kSuccess{0, "cudaSuccess", "no error"};
constexpr Status kInvalidValue{1, "cudaErrorInvalidValue", "invalid argument"};
constexpr Status kOutOfMemory{2, "cudaErrorMemoryAllocation", "out of memory"};
constexpr Status kInvalidLaunch{9, "cudaErrorInvalidConfiguration", "invalid configuration argument"};
constexpr Status kStatuses[] = {kSuccess, kInvalidValue, kOutOfMemory, kInvalidLaunch};

// How a cudaFuncAttributes starts.
struct KernelFacts {
  uint64_t shared_bytes;
  uint64_t constant_bytes;
  uint64_t local_bytes;
  uint32_t most_threads;
  uint32_t registers;
  uint32_t ptx_target;
  uint32_t architecture;
};

// One thread's call.
struct Call {
  abi::WarpCall& warp;
  unsigned lane;
  Caller caller;

  uint64_t operator[](size_t argument) const { return warp.values[argument][lane]; }
  [[nodiscard]] Dim3 size_at(size_t first) const {
    const auto part = [&](size_t index) { return static_cast<uint32_t>((*this)[first + index]); };
    return {part(0), part(1), part(2)};
  }
  // Stores a result through the first argument.
  void answer(auto value) const { services::write(warp, lane, (*this)[0], value); }
};

class GridRuntime final : public engine::DeviceRuntime {
 public:
  GridRuntime(Context& context, const Stream& stream, Kernel& parent, const void* site)
      : children(context, stream),
        context_(context),
        parent_(parent),
        device_(stream.device),
        tenant_(stream.tenant),
        site_(site) {}
  GridRuntime(const GridRuntime&) = delete;
  GridRuntime& operator=(const GridRuntime&) = delete;
  ~GridRuntime() override {
    for (const auto& [text, address] : texts_) context_.memory().free(address);
  }

  void serve(abi::WarpCall& warp, uint64_t block, uint32_t number) override {
    const std::lock_guard guard(mutex_);
    for (const unsigned lane : EachLane{warp.lanes}) {
      const Call call{warp, lane, {block, number * kWarpSize + lane}};
      try {
        warp.values[0][lane] = answer(call);
      } catch (const Refused&) {
        warp.values[0][lane] = fail(call, kInvalidValue);
      }
    }
  }

  bool flush() override { return children.flush(); }

  Children children;

 private:
  uint64_t answer(const Call& call) {
    using enum abi::RuntimeFunction;
    switch (static_cast<abi::RuntimeFunction>(call.warp.variant)) {
        // clang-format off
      case kGetParameterBufferV2:  return prepare_launch(call);
      case kLaunchDeviceV2:        return launch(call, call[1]);
      case kLaunchDeviceV2_ptsz:   return launch(call, call[1] == 0 ? Children::kOwnStream : call[1]);
      case kMalloc:                return allocate(call);
      case kGetLastError:          return std::exchange(last_errors_[call.caller], kSuccess.code);
      case kPeekAtLastError:       return last_errors_[call.caller];
      case kGetErrorName:          return text_of(call[0], &Status::name);
      case kGetErrorString:        return text_of(call[0], &Status::description);
      case kStreamCreateWithFlags:
      case kEventCreateWithFlags:  call.answer(children.create()); break;
      case kStreamDestroy:
      case kEventDestroy:          children.destroy(call[0]); break;
      case kEventRecord:           children.record(call.caller, call[1], call[0]); break;
      case kStreamWaitEvent:       children.wait(call.caller, call[0], call[1]); break;
      case kFree:                  call.warp.free(call.lane, call[0]); break;
      case kMemcpyAsync:           copy(call); break;
      case kMemsetAsync:           fill(call); break;
      case kGetDevice:             call.answer(device_); break;
      case kGetDeviceCount:        call.answer(context_.options().devices); break;
      case kDeviceGetAttribute:    call.answer(attribute(call[1])); break;
      case kFuncGetAttributes:     call.answer(attributes_of(kernel_in(call, 1))); break;
      case kOccupancyMaxActiveBlocksPerMultiprocessor:
      case kOccupancyMaxActiveBlocksPerMultiprocessorWithFlags: call.answer(occupancy(call)); break;
        // clang-format on
    }
    return kSuccess.code;
  }

  uint64_t fail(const Call& call, Status status) { return last_errors_[call.caller] = status.code; }

  uint64_t reserve(uint64_t bytes, const char* name) {
    return context_.memory().allocate(
        {.bytes = std::max<uint64_t>(bytes, 1), .device = device_, .tenant = tenant_, .name = name});
  }

  std::byte* storage_of(uint64_t address, uint64_t bytes) {
    const std::optional<memory::Region> region = context_.memory().resolve(address, device_);
    require(region && bytes <= region->address + region->bytes - address);
    return region->storage + (address - region->address);
  }

  Kernel& kernel_in(const Call& call, size_t argument) {
    Kernel* kernel = parent_.module().kernel_at(call[argument]);
    if (kernel == nullptr) call.warp.fault(call.lane, abi::Fault::kIllegalAddress, "names a kernel that is none");
    return *kernel;
  }

  KernelFacts attributes_of(Kernel& kernel) {
    const Kernel::Definition& definition = kernel.definition();
    return {definition.resources.shared_bytes, definition.constant_bytes,      definition.resources.frame_bytes,
            kernel.max_threads_per_block(),    definition.resources.registers, definition.ptx_target,
            context_.gpu().arch.cc.number()};
  }

  // result, kernel, threads, dynamic shared memory
  uint32_t occupancy(const Call& call) {
    Kernel& kernel = kernel_in(call, 1);
    return blocks_per_sm(context_.gpu(), kernel, kernel.attributes(tenant_), call[2], call[3]);
  }

  // The thread stores the parameters in the buffer that this returns, and then launches it.
  uint64_t prepare_launch(const Call& call) {
    Kernel* kernel = &kernel_in(call, 0);
    const uint64_t buffer = reserve(kernel->function().parameter_bytes, "the parameters of a launch");
    prepared_[buffer] = {
        .kernel = kernel, .shape = {.grid = call.size_at(1), .block = call.size_at(4)}, .dynamic_shared = call[7]};
    return buffer;
  }

  uint64_t launch(const Call& call, uint64_t stream) {
    const auto entry = prepared_.extract(call[0]);
    require(!entry.empty());
    const KernelLaunch& request = entry.mapped();
    Kernel& kernel = *request.kernel;
    const uint32_t bytes = kernel.function().parameter_bytes;
    const std::byte* parameters = storage_of(entry.key(), bytes);
    const Kernel::Attributes attributes = kernel.attributes(tenant_);
    engine::Launch child{.device = device_,
                         .tenant = tenant_,
                         .grid = request.shape.grid,
                         .cluster = kernel.required_cluster(attributes),
                         .needs = kernel.needs(attributes, request.shape.block.volume(), request.dynamic_shared),
                         .parameters = {parameters, parameters + bytes},
                         .call_site = site_};
    context_.memory().free(entry.key());
    if (const auto refusal = gpu::check_launch(context_.gpu(), child.needs, request.shape, kernel.limits(attributes))) {
      report_once(kernel, *refusal);
      return fail(call, kInvalidLaunch);
    }
    Kernel::Code& code = kernel.code(tenant_, request.shape);
    child.program = code.program;
    children.request(call.caller, stream,
                     [&context = context_, &kernel, &code, child = std::move(child)](const StreamRef& in) mutable {
                       child.priority = in->priority;
                       enqueue(context, in, kernel, code, std::move(child));
                     });
    return kSuccess.code;
  }

  void report_once(const Kernel& kernel, const gpu::Refusal& refusal) {
    if (std::exchange(has_reported_, true)) return;
    const std::string& name = kernel.definition().name;
    context_.sink().finding({.cause = report::Cause::kInvalidLaunch,
                             .message = fmt::format("the launch of {} is refused: {}", name, refusal.reason),
                             .kernel = name,
                             .facts = {{"launched by", parent_.definition().name}},
                             .help = {refusal.help}});
  }

  uint64_t allocate(const Call& call) {
    const uint64_t address = call.warp.allocate(call[1], 1);
    call.answer(address);
    return address != 0 || call[1] == 0 ? kSuccess.code : fail(call, kOutOfMemory);
  }

  void transfer(const Call& call, uint64_t stream, std::function<void()> run) {
    children.request(call.caller, stream,
                     [&context = context_, work = Transfer{std::move(run), {call[0], call[2]}, Box{call[0], call[2]}}](
                         const StreamRef& in) { context.queues().enqueue(in, work); });
  }

  // to, from, bytes, direction, stream
  void copy(const Call& call) {
    const uint64_t bytes = call[2];
    if (bytes == 0) return;
    transfer(call, call[4], [to = storage_of(call[0], bytes), from = storage_of(call[1], bytes), bytes] {
      std::memmove(to, from, bytes);
    });
  }

  // to, value, bytes, stream
  void fill(const Call& call) {
    const uint64_t bytes = call[2];
    if (bytes == 0) return;
    transfer(call, call[3], [to = storage_of(call[0], bytes), value = static_cast<uint8_t>(call[1]), bytes] {
      std::memset(to, value, bytes);
    });
  }

  int attribute(uint64_t number) {
    const std::optional<int> value = gpu::attribute(context_.gpu(), static_cast<int>(number));
    require(value.has_value());
    return *value;
  }

  uint64_t text_of(uint64_t code, std::string_view Status::* which) {
    const Status* known = std::ranges::find(kStatuses, code, &Status::code);
    const std::string_view text = known != std::end(kStatuses) ? known->*which : "unrecognized error code";
    uint64_t& address = texts_[text];
    if (address == 0) {
      address = reserve(text.size() + 1, "the text of an error");
      std::memcpy(storage_of(address, text.size()), text.data(), text.size());
    }
    return address;
  }

  Context& context_;
  Kernel& parent_;
  const unsigned device_;
  const TenantId tenant_;
  const void* site_;

  std::mutex mutex_;
  std::map<uint64_t, KernelLaunch> prepared_;  // by parameter buffer
  std::map<Caller, uint64_t> last_errors_;
  std::map<std::string_view, uint64_t> texts_;
  bool has_reported_ = false;
};

}  // namespace

Mark enqueue_parent(Context& context, const StreamRef& stream, Kernel& kernel, engine::Launch launch) {
  const auto runtime = std::make_shared<GridRuntime>(context, *stream, kernel, launch.call_site);
  launch.runtime = runtime;
  context.queues().enqueue(stream, std::move(launch));
  // What the second marker waits for is known only when the first is reached.
  const auto close = [runtime, &queue = stream->queue] {
    std::vector<Dependency> children = runtime->children.close();
    if (queue.size() > 1) std::ranges::move(children, std::back_inserter(queue[1].after));
  };
  context.queues().enqueue(stream, Marker{close});
  return context.queues().enqueue(stream, Marker{});
}

}  // namespace gridlock::device
