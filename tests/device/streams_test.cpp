#include <gmock/gmock.h>
#include <unistd.h>

#include <numeric>
#include <random>

#include "device/capture.h"
#include "device/rig.h"

namespace gridlock::device {
namespace {

using memory::Kind;
using testing::ElementsAre;
using testing::Field;
using testing::Throws;

auto is_refused(Refusal refusal) { return Throws<Refused>(Field(&Refused::refusal, refusal)); }

TEST(Streams, SayWhyEachOperationIsHeld) {
  Rig rig;
  const uint64_t word = rig.word();
  const StreamRef busy = rig.stream(Stream::Kind::kBlocking);
  const StreamRef waiting = rig.stream();
  Event event;
  rig.load("append");
  rig.run("hold", busy);
  rig.run("hold", busy);
  submit(rig.context, rig.legacy(), Fill{{word}, {4}});
  record(rig.context, busy, event);
  make_stream_wait(rig.context, waiting, event);
  submit(rig.context, waiting, rig.append(word, 1));
  rig.run("fresh", rig.stream());

  const std::vector<QueuedOperation> held = rig.held();
  const auto held_by = [](Hold hold) { return Field(&QueuedOperation::hold, hold); };
  ASSERT_THAT(held, ElementsAre(held_by(Hold::kStreamOrder), held_by(Hold::kLegacyStream), held_by(Hold::kEvent),
                                held_by(Hold::kLazyLoading)));
  EXPECT_TRUE(held[0].repeats_running_kernel);
  EXPECT_EQ(held[1].writes.address, word);
  EXPECT_EQ(held[2].launch->program->origin().name, "append");
  EXPECT_EQ(held[3].held_by, busy.get());
}

TEST(Streams, AQueuedOperationCanBeStartedOutOfTurn) {
  Rig rig;
  const uint64_t word = rig.word();
  rig.run("hold", rig.legacy());
  submit(rig.context, rig.legacy(), rig.append(word, 1));
  submit(rig.context, rig.legacy(), rig.append(word, 2));
  const uint64_t last = rig.held().back().serial;
  {
    engine::Lock lock = rig.context.lock();
    rig.context.queues().start_now(last);
    rig.context.work_while_possible(lock, [&] { return Rig::at(word) != 0; });
  }
  rig.context.synchronize(0);
  EXPECT_EQ(Rig::at(word), 21);
}

TEST(Streams, ABlockedCallIsListedWithWhatItWouldWrite) {
  Rig rig;
  const uint64_t target = allocate(rig.context, 0, Kind::kDevice, 4);
  std::vector<BlockedCall> seen;
  rig.on_stall = [&] {
    for (const BlockedCall* call : rig.context.host_threads().blocked()) seen.push_back(*call);
  };
  rig.run("hold", rig.legacy());
  current_call() = {"cudaMemcpy"};
  copy(rig.context, rig.legacy(), {{target}, {rig.word()}, {4}}, Form::kSynchronous);
  ASSERT_FALSE(seen.empty());
  EXPECT_STREQ(seen[0].call.name, "cudaMemcpy");
  EXPECT_EQ(seen[0].reason, BlockedCall::Reason::kCopy);
  EXPECT_EQ(seen[0].writes.address, target);
  EXPECT_EQ(seen[0].thread, gettid());
}

TEST(Streams, AnAsynchronousCopyTakesPageableMemoryAsItWasAtTheCall) {
  Rig rig;
  const uint64_t word = rig.word();
  uint32_t value = 5;
  rig.run("hold", rig.legacy());
  submit(rig.context, rig.legacy(), Copy{{word}, {reinterpret_cast<uint64_t>(&value)}, {4}});
  value = 6;
  rig.context.synchronize(0);
  EXPECT_EQ(Rig::at(word), 5);
}

TEST(Streams, AFaultEndsAllWorkAndSticksUntilAReset) {
  Rig rig;
  const uint64_t word = rig.word();
  std::optional<abi::Fault> told;
  rig.load("traps");
  rig.run("hold", rig.stream());
  rig.run("traps", rig.legacy());
  submit(rig.context, rig.legacy(), rig.append(word, 1));
  add_callback(rig.context, rig.legacy(), {[&](std::optional<abi::Fault> fault) { told = fault; }});
  EXPECT_NO_THROW(rig.context.tenant(0).throw_if_faulted());
  EXPECT_THROW(rig.context.synchronize(0), Faulted);
  EXPECT_THROW(rig.context.tenant(0).throw_if_faulted(), Faulted);
  EXPECT_EQ(Rig::at(word), 0);
  EXPECT_EQ(told, abi::Fault::kTrap);

  rig.context.reset(0);
  const uint64_t fresh_word = rig.word();
  submit(rig.context, rig.legacy(), rig.append(fresh_word, 3));
  rig.context.synchronize(0);
  EXPECT_EQ(Rig::at(fresh_word), 3);
}

TEST(Launches, ARepeatedRefusalIsOneFinding) {
  Rig rig;
  KernelLaunch request = rig.launch_of("fresh");
  request.shape.block = {1025};
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT([&] { launch(rig.context, rig.legacy(), request); }, is_refused(Refusal::kInvalidValue));
  }
  ASSERT_EQ(rig.sink.findings.size(), 1);
  EXPECT_EQ(rig.sink.findings[0].cause, report::Cause::kInvalidLaunch);
  EXPECT_THAT(rig.sink.findings[0].message, testing::HasSubstr("1025"));
  EXPECT_EQ(rig.sink.findings[0].help.size(), 1);
}

TEST(Modules, EachDeviceHasItsOwnVariables) {
  Rig rig({.devices = 2});
  for (const unsigned device : {0, 1}) {
    const auto storage = [&](const char* name) {
      return rig.context.memory().resolve(rig.module.variable(name, device).address, device)->storage;
    };
    EXPECT_EQ(*reinterpret_cast<uint32_t*>(storage("symbol")), 7);
    EXPECT_EQ(*reinterpret_cast<uint64_t*>(storage("points_to_symbol")), rig.module.variable("symbol", device).address);
  }
  EXPECT_NE(rig.module.variable("symbol", 0).address, rig.module.variable("symbol", 1).address);
  EXPECT_THAT([&] { rig.module.variable("missing", 0); }, is_refused(Refusal::kInvalidSymbol));
}

TEST(Options, VisibleDevicesEndAtTheFirstInvalidEntry) {
  EXPECT_EQ(count_visible("", 4), 0);
  EXPECT_EQ(count_visible("-1", 4), 0);
  EXPECT_EQ(count_visible("3,1", 4), 2);
  EXPECT_EQ(count_visible("0,2,9,1", 4), 2);
  EXPECT_EQ(count_visible("1,1", 4), 0);
}

// Each node of a random graph notes its turn; every edge must agree with the turns.
TEST(Graphs, RandomGraphsRunInAnOrderThatTheirEdgesAllow) {
  constexpr size_t kNodes = 12;
  static int next_turn = 0;
  Rig rig;
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<int> turns(kNodes);
    const GraphRef graph = std::make_shared<Graph>();
    for (int& turn : turns)
      graph->add(HostFunction{[](void* own) { *static_cast<int*>(own) = ++next_turn; }, &turn}, 0, {});
    std::vector<size_t> rank(kNodes);
    std::iota(rank.begin(), rank.end(), 0);
    std::ranges::shuffle(rank, random);
    std::vector<std::pair<size_t, size_t>> edges;
    for (size_t to = 0; to < kNodes; ++to) {
      for (size_t from = 0; from < to; ++from) {
        if (random() % 5 == 0) edges.emplace_back(rank[from], rank[to]);
      }
    }
    for (const auto& [from, to] : edges) graph->connect(*graph->nodes()[from], *graph->nodes()[to]);

    submit(rig.context, rig.legacy(), GraphLaunch{graph->clone()});
    rig.context.synchronize(rig.legacy());
    EXPECT_THAT(turns, testing::Each(testing::Gt(0)));
    for (const auto& [from, to] : edges) EXPECT_LT(turns[from], turns[to]);
  }
}

TEST(Graphs, IndependentBranchesRunTogether) {
  Rig rig;
  const uint64_t word = rig.word();
  const StreamRef origin = rig.stream();
  const StreamRef side = rig.stream();
  const EventRef event = std::make_shared<Event>();
  rig.context.captures().begin(origin, std::make_shared<Graph>(), {}, CaptureMode::kGlobal);
  submit(rig.context, origin, EventRecord{event});
  submit(rig.context, side, EventWait{event});
  rig.run("hold", origin);
  submit(rig.context, side, rig.append(word, 1));
  submit(rig.context, side, EventRecord{event});
  submit(rig.context, origin, EventWait{event});
  submit(rig.context, origin, rig.append(word, 2));
  const GraphRef graph = rig.context.captures().end(*origin);
  EXPECT_EQ(Rig::at(word), 0);

  rig.on_stall = [&] { EXPECT_EQ(Rig::at(word), 1); };
  submit(rig.context, origin, GraphLaunch{graph});
  rig.context.synchronize(origin);
  EXPECT_GT(rig.stalls, 0);
  EXPECT_EQ(Rig::at(word), 12);
}

}  // namespace
}  // namespace gridlock::device
