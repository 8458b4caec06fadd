#include "hang/host_calls.h"

#include <fmt/core.h>

#include <algorithm>

#include "binary/symbols.h"
#include "device/host_operation.h"
#include "support/wording.h"

namespace gridlock::hang {
namespace {

using Reason = device::BlockedCall::Reason;
using device::Hold;

std::string_view why_blocked(Reason reason) {
  switch (reason) {
      // clang-format off
    case Reason::kCopy: return ", which waits for the work before it";
    case Reason::kImplicit: return ", which waits for every kernel on the device";
    case Reason::kLargerStack: return ": a launch that needs a larger stack waits for every kernel on the device";
    case Reason::kLoading: return ": loading or unloading a module waits for every kernel in the context";
    case Reason::kQueueFull: return ": the stream's queue is full";
    default: return "";
      // clang-format on
  }
}

struct HoldWording {
  std::string_view why;
  std::string_view help;
};

HoldWording wording_of(Hold hold) {
  switch (hold) {
    case Hold::kLegacyStream:
      return {"the default stream and the blocking streams wait for each other",
              "use two streams of your own, created with cudaStreamNonBlocking."};
    case Hold::kEvent:
      return {"its stream waits for an event that comes after the waiting kernel",
              "record the event before the waiting kernel, or do not wait for it."};
    case Hold::kGraphEdge:
      return {"an edge of the graph puts it after the waiting kernel", "remove that edge."};
    case Hold::kLazyLoading:
      return {"a kernel is loaded at its first use, and loading waits for all running kernels",
              "load the kernel first with cudaFuncGetAttributes, or set CUDA_MODULE_LOADING=EAGER."};
    case Hold::kFirstPrintf:
    case Hold::kFirstMalloc:
      return {"the first launch that uses printf or malloc waits for all running kernels",
              "launch such a kernel once before the one that waits."};
    case Hold::kOtherTenant:
      return {"it is in another context, and a GPU without compute preemption changes context only between kernels",
              "launch both kernels in one context, in two streams. From Pascal on, contexts take turns."};
    case Hold::kConnections:
      return {"every hardware queue has work waiting behind a running kernel",
              "issue it earlier, or raise CUDA_DEVICE_MAX_CONNECTIONS."};
    default:
      return {"it comes later in the same stream",
              "issue it before the kernel that waits for it, or in a non-blocking stream of its own."};
  }
}

bool waits_unlike_gpu(const device::BlockedCall* call) {
  return std::string_view(call->call.name) == device::kHostOperation;
}

}  // namespace

std::vector<report::Fact> describe_blocked_calls(device::Context& context) {
  constexpr size_t kMostShown = 3;
  std::vector<report::Fact> facts;
  const auto& blocked = context.host_threads().blocked();
  for (const device::BlockedCall* call : std::span(blocked).first(std::min(kMostShown, blocked.size()))) {
    if (waits_unlike_gpu(call)) {
      facts.push_back({"host", fmt::format("blocked in {}, which runs on the host once the work before it is done",
                                           call->call.name)});
      continue;
    }
    const binary::HostPlace place = binary::host_place(call->call.site);
    facts.push_back(
        {"host", fmt::format("blocked in {} {} {}{}", call->call.name, place.where.file.empty() ? "in" : "at",
                             place.text(), why_blocked(call->reason))});
  }
  if (blocked.size() > kMostShown)
    facts.push_back({"host", counted(blocked.size() - kMostShown, "more thread") + " blocked in CUDA calls"});
  return facts;
}

void allow_for_host_operations(report::Finding& finding, device::Context& context) {
  if (std::ranges::none_of(context.host_threads().blocked(), waits_unlike_gpu)) return;
  if (finding.cause == report::Cause::kResidency) {
    finding.facts.push_back({"assumed",
                             "that the host, which on a GPU would go on past that operation, does not release the "
                             "kernel from another stream."});
    return;
  }
  finding.cause = report::Cause::kUnsupported;
  finding.message = fmt::format(
      "{} waits, and a PyTorch operation is queued behind it. This build of PyTorch has no PTX, so the host must wait "
      "to run that operation, where on a GPU it would go on and might release the kernel",
      finding.kernel);
  finding.help = {
      "if nothing is meant to release it, call torch.cuda.synchronize() after its launch, and gridlock can prove the "
      "hang. Otherwise use a build of PyTorch that has PTX."};
}

void explain_held_work(report::Finding& finding, const Experiments::Reordering& held) {
  const device::HostCall& call = held.operation.call;
  const std::string work = held.kernel.empty() ? call.name : held.kernel;
  const HoldWording wording = wording_of(held.operation.hold);
  finding.message += fmt::format("it waits for {}, which is queued behind it", work);
  finding.facts.push_back({"queued", fmt::format("{} (from {}) would release it, but {}.", work,
                                                 binary::host_place(call.site).text(), wording.why)});
  finding.help.emplace_back(wording.help);
}

}  // namespace gridlock::hang
