#include "engine/fault.h"

#include <fmt/core.h>

#include <filesystem>

#include "engine/block.h"
#include "support/ranges_text.h"

namespace gridlock::engine {
namespace {

using report::Cause;
using report::Finding;

const abi::Position& position_of(const Block& block, uint32_t position) {
  return block.grid().info().positions[position];
}

}  // namespace

std::string line_text(const SourceLine& where) {
  if (!where.ptx.empty()) return fmt::format("PTX line {}", where.line);
  return fmt::format("{}:{}", std::filesystem::path(where.file).filename().string(), where.line);
}

std::string thread_text(const Culprit& culprit) {
  const Dim3 size = culprit.block.grid().program().origin().block_size;
  return fmt::format("thread {} of block {}", place_text(size.place_of(culprit.warp * kWarpSize + culprit.lane), size),
                     place_text(culprit.block.place(), culprit.block.grid().launch.grid));
}

std::string lanes_text(LaneMask lanes) {
  std::vector<uint64_t> numbers;
  for (const unsigned lane : EachLane{lanes}) numbers.push_back(lane);
  return numbered("lane", numbers);
}

Finding finding_about(const Culprit& culprit, Cause cause, const std::string& deed, std::string label) {
  const std::string& kernel = culprit.block.grid().name();
  return {.cause = cause,
          .message = fmt::format("in {}, {} {}", kernel, thread_text(culprit), deed),
          .kernel = kernel,
          .labels = {{position_of(culprit.block, culprit.position).where, std::move(label)}}};
}

KernelFault missing_from_own_mask(const Culprit& culprit, LaneMask mask) {
  Finding finding = finding_about(
      culprit, Cause::kSyncMask,
      fmt::format("runs {} with a mask that leaves itself out", position_of(culprit.block, culprit.position).opcode),
      fmt::format("lane {} is here, but the mask {:#010x} names only {}", culprit.lane, mask,
                  mask == 0 ? "no lane" : lanes_text(mask)));
  finding.help = {"give each lane a mask that names it, such as one that __ballot_sync makes before the branch."};
  return {abi::Fault::kIllegalInstruction, finding};
}

KernelFault grid_sync_without_cooperative_launch(const Culprit& culprit) {
  Finding finding =
      finding_about(culprit, Cause::kInvalidLaunch, "synchronises the grid, but the launch was not cooperative",
                    "this traps unless the launch is cooperative");
  finding.help = {"launch it with cudaLaunchCooperativeKernel, which also checks that the whole grid fits at once."};
  return {abi::Fault::kTrap, finding};
}

KernelFault lanes_left_behind(const Block& block, uint32_t warp, const Part& part) {
  const abi::KernelInfo& info = block.grid().info();
  const abi::Stop& stop = part.stop(info);
  const LaneMask here = part.header().active;
  const bool barrier = stop.kind == abi::Stop::Kind::kBarrier;
  const std::string deed = barrier ? "reaches a barrier without all the lanes of its warp"
                                   : fmt::format("runs {} with a mask that names lanes in another branch",
                                                 info.positions[stop.position].opcode);
  Finding finding = finding_about({block, warp, first_lane(here), stop.position},
                                  barrier ? Cause::kBarrierDivergence : Cause::kSyncMask, deed,
                                  fmt::format("here: {} of warp {}", lanes_text(here), warp));
  for (size_t index = 0; index < stop.pending.size(); ++index) {
    const LaneMask lanes = part.pending(info)[index];
    if (lanes != 0)
      finding.labels.push_back({info.positions[stop.pending[index]].where, "left here: " + lanes_text(lanes)});
  }
  finding.help = {
      "before Volta a warp's lanes cannot wait for each other. Move the call out of the branch or loop, so that they "
      "all reach it together."};
  return {abi::Fault::kIllegalInstruction, finding};
}

KernelFault barrier_at_two_places(const Culprit& one, const Culprit& other) {
  Finding finding =
      finding_about(one, Cause::kBarrierDivergence,
                    fmt::format("and {} complete one barrier at different instructions", thread_text(other)),
                    thread_text(one) + " arrives here");
  finding.labels.push_back({position_of(other.block, other.position).where, thread_text(other) + " arrives here"});
  finding.help = {
      "all threads must run the same __syncthreads(), equally often. Give its loop or branch a condition that is the "
      "same for the whole block, and guard only the work inside."};
  return {abi::Fault::kIllegalInstruction, finding};
}

}  // namespace gridlock::engine
