#include "takeover/compiler_options.h"

#include <gtest/gtest.h>

namespace gridlock::takeover {
namespace {

TEST(CompilerOptions, LineInformationIsAddedOnce) {
  EXPECT_EQ(keeping_ptx({}), Options{"-lineinfo"});
  EXPECT_EQ(keeping_ptx({"-o", "g"}), (Options{"-o", "g", "-lineinfo"}));
  for (const char* enough : {"-lineinfo", "--generate-line-info", "-G", "-g", " --device-debug"})
    EXPECT_EQ(keeping_ptx({enough}), Options{enough});
}

TEST(CompilerOptions, DebugInformationStandsAlone) {
  EXPECT_EQ(keeping_ptx({"-g", "--generate-line-info", "-Werror"}), (Options{"-g", "-Werror"}));
  EXPECT_EQ(keeping_ptx({"-lineinfo", "--device-debug"}), Options{"--device-debug"});
}

TEST(CompilerOptions, NothingMayDropThePtx) {
  EXPECT_EQ(keeping_ptx({"-lineinfo", "-suppress-debug-info", "-v"}), (Options{"-lineinfo", "-v"}));
}

TEST(CompilerOptions, OnlyATargetThatIsTooOldChanges) {
  EXPECT_EQ(with_target_at_least({"--gpu-architecture=compute_20"}, 75), Options{"--gpu-architecture=compute_75"});
  EXPECT_EQ(with_target_at_least({"-arch", "sm_61", "-DSIZE_8"}, 75), (Options{"-arch", "sm_75", "-DSIZE_8"}));
  for (const char* kept : {"-arch=sm_75", "-arch=sm_90a", "-arch=sm_120", "-arch=", "-DARCH=sm_20"})
    EXPECT_EQ(with_target_at_least({kept}, 75), Options{kept});
}

}  // namespace
}  // namespace gridlock::takeover
