#include "ptx/module.h"

#include "ptx/source.h"
#include "support/error.h"

namespace gridlock::ptx {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::Pair;

auto scanning(const std::string& text) {
  return [=] { scan_module(module_text(text)); };
}

TEST(Scan, ReadsTheHeaderAndFiles) {
  const Module module = scan_module(std::make_shared<const std::string>(R"(// a comment
    .version 9.0
    .target sm_100f, debug
    .address_size 64
    .file 1 "/src/caf\303\251.cu", 1700000000, 12
    .file 2 "/src" "a.h"
    .section .debug_str { $L__info_string0: .b8 95,0 }
    .section .debug_macinfo { })"));
  EXPECT_EQ(module.version, 90);
  EXPECT_EQ(module.target, 100);
  EXPECT_EQ(module.target_name, "sm_100f");
  EXPECT_TRUE(module.debug);
  EXPECT_THAT(module.files, ElementsAre(Pair(1, "/src/café.cu"), Pair(2, "/src/a.h")));
}

TEST(Scan, SizesVariables) {
  const Module module = scan_module(module_text(R"(
    .visible .global .attribute(.managed) .align 16 .u32 grid[3][2], single = 1;
    .const .v4 .f32 vector;
    .global .u16 counted[][2] = {{1, 2}, {3, 4}, {5, 6}};
    .extern .shared .align 128 .b8 dynamic[];)"));
  std::vector<std::tuple<std::string_view, Space, uint64_t, uint32_t, bool>> seen;
  seen.reserve(module.variables.size());
  for (const Variable& v : module.variables) seen.emplace_back(v.name, v.space, v.bytes, v.alignment, v.managed);
  EXPECT_THAT(seen, ElementsAre(FieldsAre("grid", Space::kGlobal, 24, 16, true),
                                FieldsAre("single", Space::kGlobal, 4, 16, true),
                                FieldsAre("vector", Space::kConstant, 16, 16, false),
                                FieldsAre("counted", Space::kGlobal, 12, 2, false),
                                FieldsAre("dynamic", Space::kShared, 0, 128, false)));
}

TEST(Scan, LaysOutParametersAndReadsTuning) {
  const Module module = scan_module(module_text(R"(
    .visible .entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .align 64 .b8 c[128], .param .u16 d)
    .maxntid 128, 2 .maxnreg 40 .pragma "nounroll"; .explicitcluster .reqnctapercluster 2, 1, 3 { ret; })"));
  const Function& kernel = module.functions.at(0);
  std::vector<uint32_t> offsets;
  offsets.reserve(kernel.parameters.size());
  for (const Variable& parameter : kernel.parameters) offsets.push_back(parameter.offset);
  EXPECT_THAT(offsets, ElementsAre(0, 8, 64, 192));
  EXPECT_EQ(kernel.parameter_bytes, 194);
  EXPECT_EQ(kernel.max_threads, (Dim3{128, 2, 1}));
  EXPECT_EQ(kernel.max_registers, 40);
  EXPECT_EQ(kernel.required_cluster, (Dim3{2, 1, 3}));
  EXPECT_TRUE(kernel.explicit_cluster);
}

TEST(Scan, SkipsBodiesWithoutParsingThem) {
  const Module module = scan_module(module_text(R"(
    .entry first() { not PTX at all { // }
      /* } */ .pragma "}"; } }
    .entry second() {})"));
  ASSERT_EQ(module.functions.size(), 2);
  EXPECT_EQ(module.functions[1].body, "{}");
}

TEST(Scan, SaysWhereItFails) {
  EXPECT_THAT(scanning("\n.global   .u33 x;"),
              throws<InputError>("PTX line 3 (`.global .u33 x;`): `.u33` is not a type"));
  EXPECT_THAT(scanning(".entry k() {\n ret;"), throws<InputError>("line 2 (`.entry k() {`): this `{` is never closed"));
  EXPECT_THAT(scanning(".global .u32 x"), throws<InputError>("expected `;`, found the end of the text"));
  EXPECT_THAT(scanning(".global .align 3 .u32 x;"), throws<InputError>("power of two"));
  EXPECT_THAT(scanning(".global .u64 x[1<<40][1<<40];"), throws<InputError>("too large"));
  EXPECT_THAT(scanning(".address_size 32"), throws<Unsupported>("32-bit addresses"));
  EXPECT_THAT(scanning(".future 1"), throws<Unsupported>("the PTX directive .future, at PTX line 2"));
  EXPECT_THAT([] { scan_module(std::make_shared<const std::string>("\177ELF")); },
              throws<InputError>("expected `.version`, found a byte that is not text"));
}

}  // namespace
}  // namespace gridlock::ptx
