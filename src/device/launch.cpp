#include "device/launch.h"

#include <fmt/format.h>

#include <algorithm>

#include "binary/symbols.h"
#include "device/device_runtime.h"

namespace gridlock::device {
namespace {

// The host blocks once this many launches wait behind a running one.
constexpr uint64_t kQueueDepth = 1021;
// A stack limit up to this needs no more room than kernels always get.
constexpr uint64_t kAmpleStack = 2048;
// What grid.sync() needs: a size, then the barrier's word.
constexpr uint64_t kWorkspaceBytes = 8;

Refusal refusal_for(gpu::LaunchRule rule) {
  switch (rule) {
    case gpu::LaunchRule::kRegisters:
    case gpu::LaunchRule::kBarriers:
      return Refusal::kOutOfResources;
    case gpu::LaunchRule::kClusterSize:
      return Refusal::kInvalidClusterSize;
    case gpu::LaunchRule::kClusterUnsupported:
    case gpu::LaunchRule::kCooperativeUnsupported:
      return Refusal::kNotOnThisGpu;
    case gpu::LaunchRule::kCooperativeTooLarge:
      return Refusal::kCooperativeLaunchTooLarge;
    default:
      return Refusal::kInvalidValue;
  }
}

std::string size_text(Dim3 size) {
  if (size.z != 1) return fmt::format("{} x {} x {}", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("{} x {}", size.x, size.y) : fmt::to_string(size.x);
}

std::optional<gpu::Refusal> check_cluster(const Kernel& kernel, std::optional<Dim3> required,
                                          std::optional<Dim3> given) {
  constexpr gpu::LaunchRule kRule = gpu::LaunchRule::kClusterSize;
  if (!given) {
    if (!kernel.function().explicit_cluster) return std::nullopt;
    return {{kRule, "it must run in clusters, and has no cluster size", "set cudaLaunchAttributeClusterDimension"}};
  }
  if (required && *given != *required) {
    return {
        {kRule,
         fmt::format("its cluster has {} blocks, and the kernel requires {}", size_text(*given), size_text(*required)),
         "leave the cluster size out of the launch"}};
  }
  const std::optional<uint32_t> most = kernel.function().max_cluster_blocks;
  if (most && given->volume() > *most) {
    return {{kRule, fmt::format("its cluster has {} blocks, and its launch bounds allow {}", given->volume(), *most),
             fmt::format("use at most {} blocks per cluster", *most)}};
  }
  return std::nullopt;
}

void report_refusal(Context& context, const KernelLaunch& request, const gpu::Refusal& refusal) {
  const Kernel::Definition& kernel = request.kernel->definition();
  const binary::HostPlace place = binary::host_place(current_call().site);
  report::Finding finding{
      .cause = report::Cause::kInvalidLaunch,
      .message = fmt::format("the launch of {} is refused: {}", kernel.name, refusal.reason),
      .kernel = kernel.name,
      .facts = {{"asked for",
                 fmt::format("a grid of {}, blocks of {} and {} bytes of dynamic shared memory",
                             size_text(request.shape.grid), size_text(request.shape.block), request.dynamic_shared)},
                {"kernel", fmt::format("{} registers per thread{} and {} bytes of static shared memory",
                                       kernel.resources.registers, kernel.resources.estimated ? " (an estimate)" : "",
                                       kernel.resources.shared_bytes)}},
      .help = {refusal.help}};
  if (place.where.file.empty()) {
    finding.facts.push_back({"launched in", place.text()});
  } else {
    finding.labels.push_back({place.where, "launched here; the kernel does not run"});
  }
  context.sink().finding(finding);
}

// The driver sets these up when a kernel first needs them, and cannot while other kernels run.
void set_up_device(Context& context, engine::Lock& lock, TenantId tenant, const Kernel& kernel,
                   const Kernel::Code& code) {
  Tenant::State& state = context.tenant(tenant).state;
  if (const uint64_t stack = kernel.definition().resources.frame_bytes; stack > state.limits[Limit::kStackBytes]) {
    context.wait(lock, tenant,
                 {.reason = BlockedCall::Reason::kLargerStack, .waits_for = context.queues().work_on(tenant)});
    state.limits[Limit::kStackBytes] = std::max(state.limits[Limit::kStackBytes], stack);
  }
  if (code.prints && !std::exchange(state.printf_ready, true))
    context.queues().fence_kernels(tenant, Hold::kFirstPrintf);
  if (code.allocates && !std::exchange(state.heap_ready, true))
    context.queues().fence_kernels(tenant, Hold::kFirstMalloc);
}

void wait_for_room(Context& context, engine::Lock& lock, const StreamRef& stream) {
  while (stream->kernels_queued > kQueueDepth && stream->kind != Stream::Kind::kGraphBranch) {
    context.host_threads().wait(
        lock, {.reason = BlockedCall::Reason::kQueueFull, .waits_for = {{stream, stream->finished + 1}}});
  }
}

Kernel::Code& code_for(Context& context, Kernel& kernel, const gpu::LaunchShape& shape, const engine::Launch& launch) {
  try {
    Kernel::Code& usual = kernel.code(launch.tenant, shape);
    context.skipped_work().launch(kernel.definition().name, launch.parameters);
    if (!usual.has_stack) return usual;
    engine::Lock lock = context.lock();
    const uint64_t limit = context.tenant(launch.tenant).state.limits[Limit::kStackBytes];
    lock.unlock();
    return limit > kAmpleStack ? kernel.code(launch.tenant, shape, limit) : usual;
  } catch (const UnusableKernel&) {
    context.skipped_work().skip(kernel.definition().name, launch.parameters);
    throw;
  }
}

void count_launch(Context& context, Kernel::Code& code, const engine::Launch& launch) {
  report::LaunchCounter*& counter = code.counters[{launch.grid, launch.needs}];
  if (counter == nullptr) counter = &context.sink().launch_counter(record_of(context.gpu(), *code.program, launch));
  ++*counter;
}

}  // namespace

report::LaunchRecord record_of(const gpu::Gpu& gpu, const engine::Program& program, const engine::Launch& launch) {
  const gpu::Occupancy occupancy = gpu::occupancy(gpu, launch.needs);
  return {.kernel = program.origin().name,
          .grid = launch.grid,
          .block = program.origin().block_size,
          .registers = launch.needs.registers,
          .shared_bytes = launch.needs.shared(),
          .blocks_per_sm = occupancy.blocks_per_sm,
          .limited_by = occupancy.limited_by()};
}

Mark enqueue(Context& context, const StreamRef& stream, Kernel& kernel, Kernel::Code& code, engine::Launch&& launch) {
  count_launch(context, code, launch);
  if (code.allocates || code.calls_runtime)
    launch.heap_bytes = context.tenant(stream->tenant).state.limits[Limit::kHeapBytes];
  const auto enqueue_grid = [&] {
    return code.calls_runtime ? enqueue_parent(context, stream, kernel, std::move(launch))
                              : context.queues().enqueue(stream, std::move(launch));
  };
  if (!launch.cooperative) return enqueue_grid();
  // A cooperative grid has its workspace for as long as it is in the stream.
  const uint64_t workspace = context.memory().allocate({.bytes = kWorkspaceBytes,
                                                        .device = stream->device,
                                                        .tenant = stream->tenant,
                                                        .name = "the grid's barrier",
                                                        .call_site = launch.call_site});
  launch.workspace = workspace;
  enqueue_grid();
  return context.queues().enqueue(stream, Marker{[&context, workspace] { context.memory().free(workspace); }});
}

engine::Launch check(Context& context, TenantId tenant, KernelLaunch request) {
  Kernel& kernel = *request.kernel;
  gpu::LaunchShape& shape = request.shape;
  Kernel::Attributes attributes = kernel.load(tenant);
  attributes.carveout = request.carveout.value_or(attributes.carveout);
  const std::optional<Dim3> required = kernel.required_cluster(attributes);
  if (!shape.cluster) shape.cluster = required;
  if (shape.cluster && kernel.function().blocks_are_clusters) {
    shape.grid = {shape.grid.x * shape.cluster->x, shape.grid.y * shape.cluster->y, shape.grid.z * shape.cluster->z};
  }

  const gpu::BlockNeeds needs = kernel.needs(attributes, shape.block.volume(), request.dynamic_shared);
  std::optional<gpu::Refusal> refusal = check_cluster(kernel, required, shape.cluster);
  if (!refusal)
    refusal = gpu::check_launch(request.partition ? *request.partition : context.gpu(), needs, shape,
                                kernel.limits(attributes));
  if (refusal) {
    if (context.is_news(kernel.definition().symbol + refusal->reason)) report_refusal(context, request, *refusal);
    throw Refused(refusal_for(refusal->rule));
  }
  return {.device = context.device_of(tenant),
          .tenant = tenant,
          .partition = std::move(request.partition),
          .grid = shape.grid,
          .cluster = shape.cluster,
          .needs = needs,
          .cooperative = shape.cooperative,
          .parameters = std::move(request.parameters),
          .call_site = current_call().site};
}

void launch(Context& context, const StreamRef& stream, KernelLaunch request) {
  Kernel& kernel = *request.kernel;
  const gpu::LaunchShape shape = request.shape;
  const int priority = request.priority ? context.nearest_priority(*request.priority) : stream->priority;
  engine::Launch checked = check(context, stream->tenant, std::move(request));
  Kernel::Code& code = code_for(context, kernel, shape, checked);
  checked.program = code.program;
  checked.priority = priority;

  engine::Lock lock = context.lock();
  set_up_device(context, lock, stream->tenant, kernel, code);
  wait_for_room(context, lock, stream);
  Mark done = enqueue(context, stream, kernel, code, std::move(checked));
  if (context.options().blocking_launches && stream->kind != Stream::Kind::kGraphBranch) {
    context.wait(lock, stream->tenant,
                 {.reason = BlockedCall::Reason::kBlockingLaunch, .waits_for = {std::move(done)}});
  }
}

}  // namespace gridlock::device
