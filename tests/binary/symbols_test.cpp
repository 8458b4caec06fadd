#include "binary/symbols.h"

#include <gmock/gmock.h>

// Outside gridlock's namespace, whose functions are never taken for the user's.
namespace {

using namespace gridlock::binary;

TEST(Symbols, OnlyMangledNamesAreDemangled) {
  EXPECT_EQ(demangle("_Z8exchangePi"), "exchange(int*)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Znot"), "_Znot");
}

TEST(Symbols, AStackLeadsToTheCallersLine) {
  const auto [stack, line] = std::pair{call_stack(), __LINE__};
  const HostPlace place = host_place(stack);
  EXPECT_EQ(place.text(), "symbols_test.cpp:" + std::to_string(line));
  EXPECT_THAT(place.function, testing::HasSubstr("TestBody"));
}

TEST(Symbols, AStrayAddressIsAnUnknownPlace) {
  EXPECT_EQ(host_place(reinterpret_cast<const void*>(64)).text(), "an unknown place");
}

}  // namespace
