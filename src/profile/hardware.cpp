#include "profile/hardware.h"

#include <algorithm>

#include "gpu/catalogue.h"
#include "support/lanes.h"

namespace gridlock::profile {
namespace {

constexpr double kUsableBandwidth = 0.93;
constexpr double kIssueEfficiency = 0.93;  // register banks conflict, and instructions come late
constexpr double kBankEfficiency = 0.96;
constexpr double kL2ReadBytesPerSm = 26.9;
constexpr double kL2WriteBytesPerSm = 13.8;
constexpr double kH100Sms = 132;

// Results in a cycle for one SM, as in the throughput table of CUDA's programming guide. The latencies are rough.
struct Generation {
  uint32_t since;
  uint32_t schedulers;
  double floats, integers, multiplies, doubles, specials;
  double half_products;  // multiplications in a cycle, by mma
  double arithmetic_latency, shared_latency, l2_latency, dram_latency;
  uint32_t l1_and_shared_kib;
};

constexpr Generation kGenerations[] = {
    {10, 1, 8, 8, 2, 1, 2, 0, 24, 38, 440, 440, 0},           {20, 2, 32, 32, 16, 4, 4, 0, 18, 50, 360, 600, 64},
    {30, 4, 128, 128, 32, 8, 32, 0, 9, 47, 220, 400, 0},      {35, 4, 128, 128, 32, 64, 32, 0, 9, 47, 220, 400, 0},
    {50, 4, 128, 128, 43, 4, 32, 0, 6, 28, 210, 380, 120},    {60, 2, 64, 64, 21, 32, 16, 0, 6, 24, 230, 450, 88},
    {61, 4, 128, 128, 43, 4, 32, 0, 6, 24, 220, 420, 144},    {70, 4, 64, 64, 64, 32, 16, 512, 4, 19, 200, 430, 128},
    {72, 4, 64, 64, 64, 2, 16, 512, 4, 19, 190, 450, 96},     {80, 4, 64, 64, 64, 32, 16, 1024, 4, 23, 210, 500, 192},
    {86, 4, 128, 64, 64, 2, 16, 256, 4, 23, 230, 520, 128},   {90, 4, 128, 64, 64, 64, 16, 1260, 4, 23, 270, 690, 256},
    {103, 4, 128, 64, 64, 2, 16, 1260, 4, 23, 270, 690, 256}, {120, 4, 128, 64, 64, 2, 16, 512, 4, 23, 330, 750, 128},
};

// Fewer SMs or less memory leave it the same chip.
bool is_measured(const gpu::Gpu& gpu) {
  const gpu::Gpu h100 = gpu::find_gpu("h100");
  return gpu.arch == h100.arch && gpu.sms <= h100.sms && gpu.clock_mhz == h100.clock_mhz &&
         gpu.bandwidth_gb_s == h100.bandwidth_gb_s && gpu.l2_bytes == h100.l2_bytes;
}

// The H20 is an H100's chip with its tensor cores and doubles slowed, to the published 148 and 1 TFLOPS.
void throttle_as_h20(Hardware& hardware) {
  hardware.warpgroup_product_cycles *= 4;
  hardware.pipe_cycles[static_cast<size_t>(Pipe::kTensor)] = hardware.warpgroup_product_cycles;
  hardware.pipe_cycles[static_cast<size_t>(Pipe::kDouble)] *= 16;
}

}  // namespace

Hardware::Hardware(const gpu::Gpu& gpu)
    : is_calibrated(is_measured(gpu)),
      generation(gpu.arch.cc.number()),
      sms(gpu.sms),
      cycles_per_us(std::max(gpu.clock_mhz, 1U)),
      l2_bytes(gpu.l2_bytes),
      dram_rate(std::max(gpu.bandwidth_gb_s, 1.0) * 1000 * kUsableBandwidth / cycles_per_us) {
  const Generation* row = kGenerations;
  for (const Generation& later : kGenerations) row = later.since <= generation ? &later : row;
  schedulers = row->schedulers;
  const double lanes = kWarpSize * schedulers;
  // A scheduler of Volta or Ampere issues in every cycle, though its floats take two.
  issue_cycles = (generation >= 70 ? 1 : lanes / row->floats) / kIssueEfficiency;
  pipe_cycles = {lanes / row->floats > issue_cycles ? lanes / row->floats : 0,
                 lanes / row->integers,
                 lanes / row->multiplies,
                 lanes / row->doubles,
                 lanes / row->specials,
                 2048 * schedulers / std::max(row->half_products, row->floats)};
  if (gpu.id == "h20") throttle_as_h20(*this);
  latency_scale = row->arithmetic_latency / 4;
  shared_latency = row->shared_latency;
  l2_latency = row->l2_latency;
  dram_latency = row->dram_latency;
  l1_and_shared_bytes = row->l1_and_shared_kib << 10;
  wavefront_cycles = (generation < 30 ? 2 : 1) / kBankEfficiency;
  const double chip_sms = is_calibrated ? kH100Sms : sms;
  l2_read_rate = std::max(kL2ReadBytesPerSm * chip_sms, dram_rate);
  l2_write_rate = std::max(kL2WriteBytesPerSm * chip_sms, dram_rate);
}

}  // namespace gridlock::profile
