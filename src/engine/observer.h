#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/kernel_image.h"

namespace gridlock::engine {

class Block;
struct Part;

// Where one lane's access lands.
struct Place {
  abi::Space space = abi::Space::kGlobal;  // never kGeneric
  bool host_visible = false;
  uint64_t address = 0;
  std::byte* storage = nullptr;  // null for a stray access that a GPU would let pass

  // Calls `visit(pointer, done, count)` for each stretch of `bytes` that is in one piece.
  void for_each_piece(size_t bytes, auto visit) const {
    if (space != abi::Space::kLocal || bytes <= abi::kLocalWord) return visit(storage, 0, bytes);
    for (size_t done = 0; done < bytes; done += abi::kLocalWord)
      visit(storage + done * kWarpSize, done, abi::kLocalWord);
  }
};

struct WarpAccess {
  uint32_t site;
  abi::Access access;
  bool reads;
  bool writes;
  size_t bytes;
  LaneMask lanes;
  const PerLane<Place>& places;
};

// Watches warps run. While one does, kernels run their traced code. Calls for one cluster never overlap.
class Observer {
 public:
  virtual ~Observer() = default;

  // Before the access.
  virtual void accessing(const Block& /*block*/, uint32_t /*warp*/, const WarpAccess& /*access*/) {}
  // Before a service.
  virtual void calling(const Block& /*block*/, uint32_t /*warp*/, uint32_t /*site*/, LaneMask /*lanes*/) {}
  // At each stop, the exit included.
  virtual void stopped(const Block& /*block*/, uint32_t /*warp*/, const Part& /*part*/) {}
};

}  // namespace gridlock::engine
