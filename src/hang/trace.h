#pragma once

#include <map>
#include <vector>

#include "hang/cells.h"

namespace gridlock::hang {

// Records what the warps of one cluster do over some steps.
class Trace : public engine::Observer {
 public:
  struct Event {
    enum class Kind : uint8_t { kAccess, kCall, kStop };
    Kind kind;
    uint32_t number;  // of the site or the stop
    uint32_t loop;    // the innermost around it
    LaneMask lanes;
    uint32_t barrier_id = 0;
    size_t first_row = 0;  // a yield has a row for each carried value, and a read has one
    size_t rows = 0;
  };
  struct Touch {
    Spot spot;
    LaneMask lanes = 0;
    bool reads = false;
    bool writes = false;
  };
  struct OfWarp {
    std::vector<Event> events;
    std::vector<PerLane<uint64_t>> rows;
    std::map<std::pair<uint32_t, const std::byte*>, Touch> touches;  // by site and storage
  };

  explicit Trace(Cells& cells) : cells_(cells) {}

  [[nodiscard]] const OfWarp& of(const engine::Block& block, uint32_t warp) { return warps_[{&block, warp}]; }
  // It grew too long to keep.
  [[nodiscard]] bool overflowed() const { return bytes_ > kMostBytes; }

  void accessing(const engine::Block& block, uint32_t warp, const engine::WarpAccess& access) override;
  void calling(const engine::Block& block, uint32_t warp, uint32_t site, LaneMask lanes,
               const PerLane<uint64_t>* operands) override;
  void stopped(const engine::Block& block, uint32_t warp, const engine::Part& part) override;

 private:
  static constexpr size_t kMostBytes = 256 << 20;

  OfWarp& record(const engine::Block& block, uint32_t warp, Event event);

  Cells& cells_;
  std::map<std::pair<const engine::Block*, uint32_t>, OfWarp> warps_;
  size_t bytes_ = 0;
};

}  // namespace gridlock::hang
