#include "report/text.h"

#include <gmock/gmock.h>

#include <random>

#include "report/printable.h"
#include "support/files.h"
#include "support/process.h"

namespace gridlock::report {
namespace {

using testing::HasSubstr;
using testing::Not;

class Text : public testing::Test {
 protected:
  std::string source(std::string_view contents) {
    const auto path = folder_.path() / "exchange.cu";
    write_file_atomically(path, contents);
    return path;
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Text, AHangReadsAsInTheManual) {
  const std::string file = source("\xEF\xBB\xBF  atomicAdd(arrived, 1);\r\n  while (*arrived < gridDim.x) {}\r\n");
  const Finding hang{
      .cause = Cause::kResidency,
      .message = "exchange(int*) never finishes on H20",
      .labels = {{{file, 2, 10}, "78 blocks wait here: *arrived is 78, and nothing that is running can change it."},
                 {{file, 1}, "last written here"}},
      .facts = {{"launched", "132 blocks"},
                {"queued", "54 (blocks 78-131). A block keeps its SM until it ends, so these never start."}},
      .help = {"launch at most 78 blocks here.", "A cooperative launch would be refused."},
      .replay = {"gridlock", "run", "--", "./my exchange"}};
  EXPECT_EQ(to_text(hang, Role::kFinding, {.width = 80}), R"(hang: exchange(int*) never finishes on H20 [residency]

  exchange.cu:2 |   while (*arrived < gridDim.x) {}
                |          ^ 78 blocks wait here: *arrived is 78, and nothing
                |            that is running can change it.
  exchange.cu:1 |   atomicAdd(arrived, 1);
                |   ^ last written here

  launched   132 blocks
  queued     54 (blocks 78-131). A block keeps its SM until it ends, so these
             never start.

  help: launch at most 78 blocks here.
        A cooperative launch would be refused.
  replay: gridlock run -- './my exchange'
)");
}

TEST_F(Text, WithoutLineInformationItShowsPtx) {
  const Finding finding{.cause = Cause::kMisaligned,
                        .message = "a load is misaligned",
                        .labels = {{{.line = 31, .ptx = "\tld.global.u32 %r1, [%rd1];"}, "here"}}};
  EXPECT_EQ(to_text(finding, Role::kFinding, {}), R"(finding: a load is misaligned [misaligned]

  PTX line 31 | ld.global.u32 %r1, [%rd1];
              | ^ here

  help: Build with nvcc -lineinfo to see source lines instead of PTX.
)");
}

TEST_F(Text, AMissingSourceLeavesThePlace) {
  const Finding note{.message = "still running", .labels = {{{"/gone/a.cu", 3}, "waits here"}}};
  EXPECT_EQ(to_text(note, Role::kNote, {}), "note: still running\n\n  a.cu:3 | waits here\n");
}

TEST_F(Text, UsersTextCannotDriveTheTerminal) {
  const std::string trick = "\x1b[2J\r\xC2\x9B\xE2\x80\xAE\xFF";
  const Finding finding{.message = trick,
                        .labels = {{{source("\té" + trick), 1, 4}, trick}},
                        .facts = {{trick, trick}},
                        .help = {trick},
                        .replay = {trick}};
  const std::string text = to_text(finding, Role::kNote, {});
  for (const char* raw : {"\x1b", "\r", "\x9B", "\xAE", "\xFF"}) EXPECT_THAT(text, Not(HasSubstr(raw)));
  EXPECT_THAT(text, HasSubstr("|     é\\x1b[2J\\x0d"));
  EXPECT_THAT(text, HasSubstr("|      ^"));
  EXPECT_THAT(to_text(finding, Role::kNote, {.colour = true}), HasSubstr("\x1b[1;33mnote:"));
}

TEST(ShellText, AShellReadsBackRandomWords) {
  std::mt19937 random(1);
  std::vector<std::string> command{"printf", "%s\\0"};
  std::string expected;
  for (int count = 0; count < 500; ++count) {
    std::string word(random() % 6, ' ');
    for (char& byte : word) byte = static_cast<char>(1 + random() % 255);
    command.push_back(word);
    expected += word + '\0';
  }
  EXPECT_EQ(run_process({"bash"}, shell_text(command)).output, expected);
}

}  // namespace
}  // namespace gridlock::report
