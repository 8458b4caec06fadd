#include "binary/device_code.h"

#include <gmock/gmock.h>

#include <random>

#include "cache/store.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace gridlock::binary {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr std::string_view kWait = "_Z4waitPViPi";

std::string path_of(const std::string& sample) { return GRIDLOCK_BUILD_DIR "/tests/binary/" + sample; }

// An executable also holds an empty module from its device link.
DeviceCode code_of(const std::string& sample, unsigned sm, uint32_t max_registers = 255,
                   const std::string& cache = "") {
  return {images_in_file(path_of(sample)).back(), {sm, max_registers, cache}};
}

// The source line of the last .loc before an instruction.
int line_of(const std::string& ptx, std::string_view instruction) {
  const std::string before = ptx.substr(0, ptx.find(instruction));
  return whole_number<int>(pieces_of(std::string_view(before).substr(before.rfind(".loc ")), ' ').at(2)).value();
}

TEST(DeviceCode, EveryCompressionGivesTheSamePtx) {
  const std::string plain = *code_of("plain", 75).ptx().modules.at(0);
  EXPECT_THAT(plain, HasSubstr(".entry hungry"));
  EXPECT_EQ(*code_of("default", 75).ptx().modules.at(0), plain);
  EXPECT_EQ(*code_of("lz4", 75).ptx().modules.at(0), plain);
}

TEST(DeviceCode, ChoosesTheNewestPtxThatRuns) {
  const std::map<unsigned, std::string> expected = {{13, "sm_80"},    {89, "sm_80"},    {90, "sm_90a"},
                                                    {100, "sm_100f"}, {103, "sm_100f"}, {120, "sm_80"}};
  for (const auto& [sm, target] : expected) {
    DeviceCode code = code_of("targets", sm);
    EXPECT_EQ(code.ptx().target.name(), target) << sm;
    EXPECT_THAT(*code.ptx().modules.at(0), HasSubstr(".target " + target));
  }
}

TEST(DeviceCode, CubinsAndPtxasAgree) {
  const Resources own = code_of("sm_90", 90).resources(kWait);
  EXPECT_EQ(own.shared_bytes, 4000);
  EXPECT_EQ(own.barriers, 3);
  EXPECT_FALSE(own.estimated);
  EXPECT_EQ(code_of("default", 75).resources(kWait).shared_bytes, 4000);
  EXPECT_EQ(code_of("default", 90).kernels(), code_of("sm_90", 90).kernels());
  EXPECT_EQ(code_of("text", 90).kernels(), code_of("sm_90", 90).kernels());
}

TEST(DeviceCode, PtxasGetsTheBuildsRegisterLimit) {
  EXPECT_GT(code_of("default", 90).resources("hungry").registers, 48);
  const Resources capped = code_of("capped", 90).resources("hungry");
  EXPECT_EQ(capped.registers, 32);
  EXPECT_GT(capped.frame_bytes, 0);
}

TEST(DeviceCode, ALargeModuleIsAssembledKernelByKernel) {
  const std::string text = read_file(path_of("text")) + std::string(1 << 20, '\n');
  DeviceCode code({wrap_in_fatbin(text)}, {90});
  EXPECT_EQ(code.resources("hungry"), code_of("sm_90", 90).resources("hungry"));
  EXPECT_EQ(code.resources(kWait), code_of("sm_90", 90).resources(kWait));
  EXPECT_EQ(code.kernels(), code_of("sm_90", 90).kernels());
  EXPECT_THROW(DeviceCode({wrap_in_fatbin(text)}, {90}).resources("absent"), InputError);
}

TEST(DeviceCode, DebugBuildsGetTrueFiguresToo) {
  EXPECT_EQ(code_of("debug_75", 100).resources("hungry"), code_of("debug", 100).resources("hungry"));
}

TEST(DeviceCode, AnOldGpuGetsAClampedEstimate) {
  for (const char* sample : {"default", "text"}) {
    const Resources guess = code_of(sample, 20, 40).resources("hungry");
    EXPECT_EQ(guess.registers, 40);
    EXPECT_TRUE(guess.estimated);
  }
}

TEST(DeviceCode, TheCacheIsUsedOnlyIfWhole) {
  const ScratchFolder cache;
  const auto kernels = [&] { return code_of("default", 90, 255, cache.path()).kernels(); };
  const ResourceTable fresh = kernels();
  const auto file = std::filesystem::directory_iterator(cache.path() / "resources")->path();
  cache::Store(cache.path()).write(file, "planted 1 2 3 4\n");
  EXPECT_TRUE(kernels().contains("planted"));
  write_file_atomically(file, "planted 1 2 3 4\n");
  EXPECT_EQ(kernels(), fresh);
}

TEST(DeviceCode, RelocatableCodeComesWithoutTheDeviceRuntime) {
  for (const char* sample : {"rdc", "rdc_lineinfo"}) {
    DeviceCode code = code_of(sample, 90);
    EXPECT_EQ(code.ptx().modules.size(), 2) << sample;
    EXPECT_LE(code.ptx().target.sm, 80);
    EXPECT_EQ(code.resources(kWait).shared_bytes, 4000);
    EXPECT_FALSE(code.resources("_Z6parentPi").estimated) << sample;
  }
}

TEST(DeviceCode, PtxInsideACubinGetsItsSourceLinesBack) {
  for (const char* sample : {"lineinfo", "rdc_lineinfo", "debug"}) {
    std::string ptx;
    DeviceCode code = code_of(sample, 100);
    for (const auto& module : code.ptx().modules) ptx += *module;
    EXPECT_THAT(ptx, HasSubstr("tests/binary/kernels.cu\"\n"));
    EXPECT_EQ(line_of(ptx, "ld.volatile"), 8) << sample;
    EXPECT_EQ(line_of(ptx, "bar.sync"), 7) << sample;
    EXPECT_THAT(ptx, Not(HasSubstr(std::string(1, '\0'))));
  }
  EXPECT_EQ(line_of(*code_of("lineinfo", 80).ptx().modules.at(0), "atom."), 6);  // not the toolkit's header
}

TEST(DeviceCode, MachineCodeAloneIsRefusedWithTheFix) {
  const auto names_fix = ThrowsMessage<InputError>(HasSubstr("nvcc -arch=sm_90"));
  EXPECT_THAT([] { code_of("sm_90", 90).ptx(); }, names_fix);
  EXPECT_THAT([] { require_ptx(images_in_file(path_of("sm_90"))); }, names_fix);
  EXPECT_NO_THROW(require_ptx(images_in_file(path_of("rdc_lineinfo"))));
}

TEST(DeviceCode, DamageIsAnInputError) {
  std::mt19937 random(1);
  const std::string whole = read_file(path_of("lineinfo"));
  int refused = 0;
  for (int trial = 0; trial < 600; ++trial) {
    std::string bytes = whole;
    for (int count = 0; count < 20; ++count) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      DeviceCode code({read_fatbins(bytes).at(0)}, {80});
      code.ptx();
      code.kernels();
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace gridlock::binary
