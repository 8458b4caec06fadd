#include <gmock/gmock.h>

#include <cstdlib>
#include <thread>

#include "session/encoding.h"
#include "session/mailbox.h"
#include "session/settings.h"
#include "support/error.h"

namespace gridlock::session {
namespace {

TEST(Settings, SurviveTheEnvironment) {
  const Settings sent{.gpu = "id = \"x\"\n",
                      .devices = 2,
                      .jobs = 7,
                      .seed = 0,
                      .order = Order::kAny,
                      .decisions = std::vector<std::string>{"hold:3", "warps"},
                      .tells = true,
                      .kernel = "a|b,c",
                      .rehearsals = {{4, Order::kAny}, {5, Order::kIndex}},
                      .checks = {"races", "leaks"},
                      .cache = "/a b/\xFF",
                      .compiler = "/c"};
  for (const std::string& variable : sent.to_environment()) {
    const size_t equals = variable.find('=');
    setenv(variable.substr(0, equals).c_str(), &variable[equals + 1], 1);
  }
  EXPECT_EQ(Settings::from_environment(), sent);
  setenv("GRIDLOCK_JOBS", "0", 1);
  EXPECT_THROW(Settings::from_environment(), InputError);
}

TEST(Encoding, KeepsEveryField) {
  const report::Finding finding{report::Cause::kRace, "m\xFF", "k",  {{{"f", 1, 2, "p"}, "t"}},
                                {{"n", "t"}},         {"h"},   {"r"}};
  EXPECT_EQ(decode_finding(encode(finding)), finding);
  const report::LaunchRecord launch{"k", {1, 2, 3}, {4, 5, 6}, 7, 8, 9, {"warps"}};
  EXPECT_EQ(decode_launch(encode(launch)), launch);
}

TEST(Mailbox, KeepsEachSendersOrder) {
  constexpr int kMessages = 5000;
  const auto mailbox = Mailbox::create();
  const auto send = [&](Topic topic) {
    const auto own = Mailbox::open(mailbox->address());
    for (int number = 0; number < kMessages; ++number) own->post(topic, std::to_string(number));
  };
  const std::jthread first(send, Topic::kLaunch);
  const std::jthread second(send, Topic::kListening);
  std::map<Topic, int> next;
  while (next[Topic::kLaunch] + next[Topic::kListening] < 2 * kMessages) {
    for (const auto& message : mailbox->take()) ASSERT_EQ(message.body, std::to_string(next[message.topic]++));
  }
}

TEST(Mailbox, KeepsRoomForFindings) {
  const auto mailbox = Mailbox::create();
  const std::string body(1 << 20, 'x');
  while (mailbox->post(Topic::kLaunch, body) != nullptr) continue;
  EXPECT_NE(mailbox->post(Topic::kFinding, body), nullptr);
}

TEST(Mailbox, AStaleAddressLeadsNowhere) {
  const std::string stale = Mailbox::create()->address();
  const auto successor = Mailbox::create();
  EXPECT_EQ(Mailbox::open(stale), nullptr);
  EXPECT_EQ(Mailbox::open(""), nullptr);
}

}  // namespace
}  // namespace gridlock::session
