#pragma once

#include <cstdint>

namespace gridlock::abi {

// 32-bit values that never change while a thread lives. X, Y and Z follow each other.
enum class Special : uint8_t {
  kThreadX,
  kThreadY,
  kThreadZ,
  kLane,
  kWarp,  // within the block
  kBlockX,
  kBlockY,
  kBlockZ,
  kGridSizeX,
  kGridSizeY,
  kGridSizeZ,
  kClusterSizeX,
  kClusterSizeY,
  kClusterSizeZ,
  kExplicitCluster,
  kSm,
  kSmCount,
  kWarpsPerSm,
  kGridId,
  kDynamicSharedBytes,
  kGridWorkspaceHigh,  // %envreg1
  kGridWorkspaceLow,   // %envreg2
  kCount,
};

}  // namespace gridlock::abi
