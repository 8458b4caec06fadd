#include "support/process.h"

#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "support/digest.h"
#include "support/error.h"
#include "support/files.h"

namespace gridlock {
namespace {

TEST(Process, CarriesLargeStreamsAndTheStatus) {
  const std::string input(1 << 20, 'x');
  const ProcessResult result = run_process({"sh", "-c", "cat; echo oops >&2; exit 3"}, input);
  EXPECT_EQ(result.output, input);
  EXPECT_EQ(result.errors, "oops\n");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(run_process({"sh", "-c", "kill -9 $$"}).status, 137);
  EXPECT_THROW(run_process({"no-such-tool"}), InputError);
}

TEST(Process, IsInvisibleToTheProgram) {
  static std::atomic<int> signals;
  signal(SIGCHLD, [](int) { ++signals; });
  EXPECT_EQ(run_process({"sh", "-c", "exit 4"}).status, 4);
  EXPECT_EQ(signals, 0);
  signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(run_process({"sh", "-c", "exit 5"}).status, 5);
  EXPECT_EQ(signal(SIGCHLD, SIG_DFL), SIG_IGN);
}

TEST(Process, DropsThePreload) {
  setenv("LD_PRELOAD", "libm.so.6", 1);
  EXPECT_EQ(run_process({"sh", "-c", "echo \"[$LD_PRELOAD]\""}).output, "[]\n");
  unsetenv("LD_PRELOAD");
}

TEST(Files, AFailedWriteLeavesNothingBehind) {
  const ScratchFolder folder;
  write_file_atomically(folder.path() / "new/file", "text");
  EXPECT_EQ(read_file(folder.path() / "new/file"), "text");
  EXPECT_THROW(write_file_atomically(folder.path() / "new", "a folder is in the way"), InputError);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Digest, CountsTheBoundariesOfPieces) {
  EXPECT_EQ(digest({"ab", "c"}), digest({"ab", "c"}));
  EXPECT_NE(digest({"ab", "c"}), digest({"a", "bc"}));
}

}  // namespace
}  // namespace gridlock
