#include "ptx/program.h"

#include <cstring>

#include "ptx/source.h"
#include "support/error.h"

namespace gridlock::ptx {
namespace {

using testing::ElementsAre;

constexpr uint64_t kAddress = 0x1122334455;

Program link(std::initializer_list<std::string> modules) {
  std::vector<Text> texts;
  for (const std::string& module : modules) texts.push_back(module_text(module));
  return Program(texts);
}

template <class Element>
std::vector<Element> initial(const Program& program, std::string_view name) {
  const auto bytes = program.initial_bytes(*program.find_variable(name), [](const Variable&) { return kAddress; });
  std::vector<Element> elements(bytes.size() / sizeof(Element));
  std::memcpy(elements.data(), bytes.data(), bytes.size());
  return elements;
}

TEST(Link, KeepsFileLocalNamesApartAndMergesTheRest) {
  const Program program =
      link({".global .u32 own = 1; .extern .global .u32 shared; .weak .global .u32 weak = 2;",
            ".global .u32 own = 3; .visible .global .u32 shared = 4; .weak .global .u32 weak = 5;"});
  std::vector<std::string> names;
  for (const Variable* variable : program.variables()) names.push_back(variable->link_name);
  EXPECT_THAT(names, ElementsAre("own", "weak", "own@1", "shared"));
  EXPECT_THAT(initial<uint32_t>(program, program.resolve(1, "own").variable->link_name), ElementsAre(3));
  EXPECT_EQ(program.resolve(0, "shared").variable, program.find_variable("shared"));
  EXPECT_EQ(program.resolve(1, "weak").variable, program.find_variable("weak"));
}

TEST(Link, PrefersDefinitionsAndStrongOnes) {
  const Program program = link({".weak .func f() { ret; } .func g(); .func g() { ret; } .func h(); .alias h, g;",
                                ".visible .func f() { ret; } .weak .entry k() { ret; }", ".weak .entry k() { ret; }"});
  EXPECT_EQ(program.resolve(0, "f").function->module, 1);
  EXPECT_FALSE(program.resolve(0, "g").function->body.empty());
  EXPECT_EQ(program.resolve(0, "h").function, program.resolve(0, "g").function);
  EXPECT_FALSE(program.resolve(1, "g"));
  EXPECT_EQ(program.kernels().size(), 1);
}

TEST(Initializers, FillArraysAndAddresses) {
  const Program program = link({R"(
    .func f() { ret; }
    .const .s16 rows[3][2] = {{-1}, {2, 3}};
    .global .f32 floats[] = {0f3F800000, -2.5, 3};
    .global .u64 pointers[3] = {generic(rows)+2, floats, f};
    .global .u8 packed[3] = {7, 0xFF(generic(rows)+1), 0xFF00000000(rows)};
    .global .u8 excess[1] = {1, 2};
    .extern .global .u32 missing;
    .global .u64 dangling = missing;)"});
  EXPECT_THAT(initial<int16_t>(program, "rows"), ElementsAre(-1, 0, 2, 3));
  EXPECT_THAT(initial<float>(program, "floats"), ElementsAre(1, -2.5, 3));
  EXPECT_THAT(initial<uint64_t>(program, "pointers"),
              ElementsAre(kAddress + 2, kAddress, program.resolve(0, "f").function->address));
  EXPECT_THAT(initial<uint8_t>(program, "packed"), ElementsAre(7, 0x56, 0x11));
  EXPECT_THAT([&] { initial<uint8_t>(program, "excess"); }, throws<InputError>("too many elements"));
  EXPECT_THAT([&] { initial<uint64_t>(program, "dangling"); }, throws<InputError>("`missing`"));
}

TEST(Resources, CountWhatTheKernelReaches) {
  const Program program = link({R"(
    .shared .align 8 .b8 used[20];
    .shared .b8 unused[1000];
    .func f() { st.shared.u8 [used], 0; bar.sync 5; ret; }
    .entry calls() { .shared .align 16 .b8 own[4]; st.shared.u8 [own], 0; call f; bar.sync 0; }
    .entry waits() { bar.warp.sync -1; barrier.cluster.arrive; }
    .entry chooses() { .reg .b32 id; bar.sync id; })"});
  const auto of = [&](std::string_view kernel) { return resources(program, *program.find_kernel(kernel)); };
  EXPECT_THAT(of("calls"), testing::FieldsAre(36, 6));
  EXPECT_THAT(of("waits"), testing::FieldsAre(0, 0));
  EXPECT_EQ(of("chooses").barriers, 16);
}

}  // namespace
}  // namespace gridlock::ptx
