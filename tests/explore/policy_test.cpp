#include "schedule/policy.h"

#include <gmock/gmock.h>

#include <random>

#include "explore/reduce.h"

namespace gridlock::schedule {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAreArray;

std::vector<std::string> decisions_of(const Schedule& schedule) {
  const Policy policy(schedule);
  std::vector<std::string> names;
  for (size_t kind = 0; kind < kKinds; ++kind) {
    for (uint64_t place = 0; place < 20; ++place) {
      if (const auto decision = policy.decide(static_cast<Kind>(kind), {place})) names.push_back(decision->name());
    }
  }
  return names;
}

TEST(Policy, IndexOrderNeverReordersBlocksOrGrids) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    for (const std::string& name : decisions_of({seed, Order::kIndex}))
      EXPECT_THAT(kind_of(name).value(), testing::Not(testing::AnyOf(Kind::kPlacement, Kind::kOvertake)));
  }
}

TEST(Policy, LeavingDecisionsOutChangesNoOthers) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    std::vector<std::string> some = decisions_of({seed, Order::kAny});
    std::erase_if(some, [](const std::string& name) { return name.back() % 2 == 0; });
    EXPECT_EQ(decisions_of({seed, Order::kAny, parse_decisions(decisions_text(some))}), some);
  }
}

TEST(Arrangement, HasEachThingOnce) {
  using Form = Arrangement::Form;
  EXPECT_THAT(Arrangement{Form::kReversed}.first(3), ElementsAre(2, 1, 0));
  EXPECT_THAT((Arrangement{Form::kOneLast, 1}.first(4)), ElementsAre(0, 2, 3, 1));
  std::set<std::vector<uint32_t>> orders;
  for (uint64_t detail = 0; detail < 300; ++detail) orders.insert(Arrangement{Form::kShuffled, detail}.first(4));
  EXPECT_EQ(orders.size(), 24);
}

TEST(Reduce, KeepsExactlyWhatIsNeeded) {
  std::mt19937 random(1);
  for (uint32_t count = 0; count < 60; ++count) {
    std::vector<uint32_t> needed = Arrangement{}.first(count);
    std::erase_if(needed, [&](uint32_t) { return random() % 10 != 0; });
    const auto suffices = [&](const std::vector<uint32_t>& some) { return std::ranges::includes(some, needed); };
    EXPECT_THAT(explore::reduce(Arrangement{}.first(count), suffices), UnorderedElementsAreArray(needed));
  }
}

}  // namespace
}  // namespace gridlock::schedule
