// The waits that CUDA does not announce, against what an H100 did.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "device/rig.h"

namespace gridlock::device {
namespace {

using memory::Kind;
constexpr uint64_t kMiB = uint64_t{1} << 20;

// The calls of blocking.tsv, in its order, each made while `hold` runs in the busy stream.
class Calls {
 public:
  Calls(bool lazy_loading, std::string_view busy_stream)
      : rig_({.lazy_loading = lazy_loading}),
        busy_(busy_stream == "legacy"
                  ? rig_.legacy()
                  : rig_.stream(busy_stream == "blocking" ? Stream::Kind::kBlocking : Stream::Kind::kNonBlocking)) {
    for (const char* kernel : {"hold", "append", "big_stack", "prints", "allocates"}) rig_.load(kernel);
    // The recording is one process, whose first printf and malloc came with the non-blocking stream.
    if (busy_stream == "non-blocking") return;
    for (const char* kernel : {"prints", "allocates"}) rig_.run(kernel, other_);
    context_.synchronize(0);
  }

  // As the recording's last three columns.
  std::string observe(std::string_view call) {
    rig_.close_gate();
    rig_.stalls = 0;
    work_stream_ = nullptr;
    rig_.run("hold", busy_);
    calls_.at(call)();
    const bool blocked = rig_.stalls > 0;
    submit(context_, later_, rig_.append(word_, 0));
    const std::vector<QueuedOperation> held = rig_.held();
    const auto waited = [&](const StreamRef& stream) {
      return blocked || std::ranges::count(held, stream.get(), &QueuedOperation::stream) > 0 ? " 1" : " 0";
    };
    rig_.open_gate();
    context_.synchronize(0);
    return std::string(blocked ? "1" : "0") + (work_stream_ ? waited(work_stream_) : " -") + waited(later_);
  }

 private:
  void transfer(uint64_t to, uint64_t from, uint64_t bytes) {
    copy(context_, rig_.legacy(), {{to}, {from}, {bytes}}, Form::kSynchronous);
  }
  void transfer_in(const StreamRef& stream, uint64_t to, uint64_t from) {
    copy(context_, stream, {{to}, {from}, {4}}, Form::kAsynchronous);
  }
  void work(const StreamRef& stream) { submit(context_, work_stream_ = stream, rig_.append(word_, 0)); }
  void work(std::string_view kernel) { rig_.run(kernel, work_stream_ = other_); }

  Rig rig_;
  Context& context_ = rig_.context;
  StreamRef busy_;
  StreamRef other_ = rig_.stream();
  StreamRef later_ = rig_.stream();
  StreamRef blocking_ = rig_.stream(Stream::Kind::kBlocking);
  StreamRef work_stream_;
  std::vector<std::byte> buffer_{16 * kMiB};
  uint64_t pageable_ = reinterpret_cast<uint64_t>(buffer_.data());
  uint64_t device_ = allocate(context_, 0, Kind::kDevice, 16 * kMiB);
  uint64_t word_ = rig_.word();
  uint64_t small_ = 0;
  uint64_t large_ = 0;
  uint64_t pinned_ = 0;
  uint64_t pooled_ = 0;
  Event event_;

  // clang-format off
  std::map<std::string_view, std::function<void()>> calls_{
      {"nothing", [] {}},
      {"cudaMalloc 256 B", [&] { small_ = allocate(context_, 0, Kind::kDevice, 256); }},
      {"cudaMalloc 256 MiB", [&] { large_ = allocate(context_, 0, Kind::kDevice, 256 * kMiB); }},
      {"cudaFree 256 B", [&] { release(context_, small_, {Kind::kDevice}); }},
      {"cudaFree 256 MiB", [&] { release(context_, large_, {Kind::kDevice}); }},
      {"cudaFree null", [&] { release(context_, 0, {Kind::kDevice}); }},
      {"cudaMallocAsync", [&] { pooled_ = allocate_in_stream(context_, other_, default_pool(context_, 0), kMiB); }},
      {"cudaFreeAsync", [&] { release_in_stream(context_, other_, pooled_); }},
      {"cudaMallocHost", [&] { pinned_ = allocate(context_, 0, Kind::kPinned, kMiB); }},
      {"cudaMemcpy to device, pageable, 4 B", [&] { transfer(device_, pageable_, 4); }},
      {"cudaMemcpy to device, pageable, 16 MiB", [&] { transfer(device_, pageable_, 16 * kMiB); }},
      {"cudaMemcpy to device, pinned, 4 B", [&] { transfer(device_, pinned_, 4); }},
      {"cudaMemcpy to host, pageable, 4 B", [&] { transfer(pageable_, device_, 4); }},
      {"cudaMemcpy device to device", [&] { transfer(device_, device_ + kMiB, kMiB); }},
      {"cudaMemcpyToSymbol", [&] { transfer(rig_.module.variable("symbol", 0).address, pageable_, 4); }},
      {"cudaMemset", [&] { fill(context_, rig_.legacy(), {{device_}, {kMiB}}, Form::kSynchronous); }},
      {"cudaMemcpyAsync to host, pageable, same stream", [&] { transfer_in(busy_, pageable_, device_); }},
      {"cudaMemcpyAsync to host, pinned, same stream", [&] { transfer_in(busy_, pinned_, device_); }},
      {"cudaMemcpyAsync to device, pageable, same stream", [&] { transfer_in(busy_, device_, pageable_); }},
      {"cudaMemcpyAsync and wait, other stream", [&] { transfer_in(other_, device_, pinned_);
                                                       context_.synchronize(other_); }},
      {"cudaMemsetAsync and wait, other stream", [&] { submit(context_, other_, Fill{{device_}, {kMiB}});
                                                       context_.synchronize(other_); }},
      {"cudaFreeHost", [&] { release(context_, pinned_, {Kind::kPinned}); }},
      {"cudaHostRegister", [&] { register_host_memory(context_, 0, {pageable_, kMiB}, false, 0); }},
      {"cudaHostUnregister", [&] { release(context_, pageable_, {Kind::kRegistered}); }},
      {"cudaStreamCreate", [&] { blocking_ = rig_.stream(Stream::Kind::kBlocking); }},
      {"cudaStreamDestroy", [&] { blocking_ = rig_.stream(Stream::Kind::kBlocking); }},
      {"cudaEventCreate and cudaEventRecord", [&] { record(context_, busy_, event_); }},
      {"cudaStreamSynchronize legacy stream", [&] { context_.synchronize(rig_.legacy()); }},
      {"cudaDeviceSynchronize", [&] { context_.synchronize(0); }},
      {"cudaFuncSetAttribute, loaded kernel", [&] { rig_.load("hold"); }},
      {"cudaFuncGetAttributes, unused kernel", [&] { rig_.load("traps"); }},
      {"launch, non-blocking stream", [&] { work(other_); }},
      {"launch, blocking stream", [&] { work(blocking_); }},
      {"launch, per-thread stream", [&] { work(rig_.stream(Stream::Kind::kBlocking)); }},
      {"launch, legacy stream", [&] { work(rig_.legacy()); }},
      {"launch, blocking stream, after a legacy launch", [&] { work(rig_.legacy()); work(blocking_); }},
      {"first launch of a kernel", [&] { work("fresh"); }},
      {"second launch of that kernel", [&] { work("fresh"); }},
      {"launch needing a larger stack", [&] { work("big_stack"); }},
      {"launch of a loaded kernel with printf", [&] { work("prints"); }},
      {"launch of a loaded kernel with malloc", [&] { work("allocates"); }},
      {"cudaDeviceSetLimit stack size", [&] { set_limit(context_, 0, Limit::kStackBytes, 2048); }},
  };
  // clang-format on
};

TEST(HiddenWaits, EveryRecordedCallWaitsAsOnAnH100) {
  const gpu::Recording recording("blocking");
  ASSERT_EQ(recording.size(), 252);
  std::optional<Calls> calls;
  for (const auto& row : recording) {
    if (row.text("call") == "nothing") calls.emplace(row.text("loading") != "EAGER", row.text("busy_stream"));
    const std::string expected = std::string(row.text("host_blocked")) + " " + std::string(row.text("work_waited")) +
                                 " " + std::string(row.text("later_waited"));
    EXPECT_EQ(calls->observe(row.text("call")), expected) << "line " << row.line << ": " << row.text("call");
  }
}

TEST(HiddenWaits, ALaunchBlocksIfTheEnvironmentSaysSo) {
  Rig rig({.blocking_launches = true});
  rig.run("hold", rig.stream());
  EXPECT_GT(rig.stalls, 0);
}

// Two kernels in each of `count` streams: how many of the first ones start?
uint32_t pairs_started(Rig& rig, uint32_t count, bool stream_by_stream) {
  std::vector<StreamRef> streams(count);
  std::ranges::generate(streams, [&] { return rig.stream(); });
  for (uint32_t i = 0; i < 2 * count; ++i) rig.run("hold", streams[stream_by_stream ? i / 2 : i % count]);
  return 2 * count - rig.held().size();
}

uint32_t launches_before_host_blocks(Rig& rig) {
  const StreamRef stream = rig.stream();
  rig.run("hold", stream);
  uint32_t accepted = 0;
  for (rig.run("hold", stream); rig.stalls == 0; rig.run("hold", stream)) ++accepted;
  return accepted;
}

bool others_are_held(Rig& rig, std::string_view test) {
  const StreamRef first = rig.stream();
  Event event;
  rig.run("hold", first);
  if (test == "held_by_kernel") rig.run("hold", first);
  if (test == "held_by_event") record(rig.context, first, event);
  rig.run("hold", rig.stream());
  return std::ranges::count(rig.held(), Hold::kConnections, &QueuedOperation::hold) > 0;
}

TEST(HiddenWaits, QueuesFillAsOnAnH100) {
  for (const auto& row : gpu::Recording("queues")) {
    const std::string_view test = row.text("test");
    if (test == "concurrent_kernels") continue;  // the block scheduler's limit
    SCOPED_TRACE(row.line);
    Rig rig({.connections = row.text("connections") == "default" ? Options().connections : row["connections"]});
    if (test.starts_with("pairs")) {
      EXPECT_EQ(pairs_started(rig, row["n"], test.ends_with("stream")), row["result"]);
    } else if (test.starts_with("held")) {
      EXPECT_EQ(others_are_held(rig, test), row.text("result") != "-");
    } else {
      EXPECT_EQ(launches_before_host_blocks(rig), row["result"]);
    }
  }
}

}  // namespace
}  // namespace gridlock::device
