#include "hang/host_calls.h"

#include <fmt/core.h>

#include "binary/symbols.h"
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

}  // namespace

std::vector<report::Fact> describe_blocked_calls(device::Context& context) {
  constexpr size_t kMostShown = 3;
  std::vector<report::Fact> facts;
  const auto& blocked = context.host_threads().blocked();
  for (const device::BlockedCall* call : std::span(blocked).first(std::min(kMostShown, blocked.size()))) {
    const binary::HostPlace place = binary::host_place(call->call.site);
    facts.push_back(
        {"host", fmt::format("blocked in {} {} {}{}", call->call.name, place.where.file.empty() ? "in" : "at",
                             place.text(), why_blocked(call->reason))});
  }
  if (blocked.size() > kMostShown)
    facts.push_back({"host", counted(blocked.size() - kMostShown, "more thread") + " blocked in CUDA calls"});
  return facts;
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
