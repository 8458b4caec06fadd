#include "engine/narrator.h"

#include <fmt/core.h>

#include <bit>

#include "engine/block.h"
#include "engine/fault.h"

namespace gridlock::engine {
namespace {

constexpr size_t kMostPlainWords = 1 << 18;

}  // namespace

std::string actor_text(const Block& block, uint32_t warp, LaneMask lanes) {
  const Grid& grid = block.grid();
  std::string whole = fmt::format("block {}", grid.launch.grid.index_of(block.place()));
  if (grid.program().origin().block_size.volume() == 1) return whole;
  if (std::has_single_bit(lanes)) return fmt::format("thread {} of {}", warp * kWarpSize + first_lane(lanes), whole);
  return grid.program().warps() == 1 ? whole : fmt::format("warp {} of {}", warp, whole);
}

Narrator::WarpId Narrator::id_of(const Block& block, uint32_t warp) {
  return {block.grid().serial, block.grid().launch.grid.index_of(block.place()), warp};
}

std::string Narrator::doer_text(const Deed& deed, const Deed& other) {
  const auto [grid, block, warp] = deed.warp;
  if (grid != std::get<0>(other.warp)) return fmt::format("block {} of {}", block, *deed.kernel);
  if (block != std::get<1>(other.warp)) return fmt::format("block {}", block);
  return fmt::format("thread {} of block {}", warp * kWarpSize + deed.lane, block);
}

void Narrator::held(schedule::Decision decision, const Block& block, uint32_t warp) {
  delays_.insert_or_assign(id_of(block, warp), Delay{decision, time_});
}

void Narrator::accessing(const Block& block, uint32_t warp, const WarpAccess& access) {
  const Grid& grid = block.grid();
  const abi::Site& site = grid.info().sites[access.site];
  Deed deed{++time_, id_of(block, warp), 0, &grid.info().positions[site.position], &grid.name()};
  for (const unsigned lane : EachLane{access.lanes}) {
    const Place& place = access.places[lane];
    if (place.storage == nullptr || place.space == abi::Space::kLocal || place.space == abi::Space::kParam) continue;
    if (words_.size() >= kMostPlainWords && !site.synchronises() && !words_.contains(place.storage)) continue;
    Word& word = words_[place.storage];
    deed.lane = lane;
    tell_if_overtaken(word, deed, access.writes);
    if (!access.writes && grid.program().steers_polling(access.site)) tell_if_missed(word, deed, place.storage);
    if (access.writes && word.write.position != deed.position) word.overwritten = word.write;
    (access.writes ? word.write : word.read) = deed;
  }
}

void Narrator::tell_if_overtaken(const Word& word, const Deed& deed, bool writes) {
  const auto delay = delays_.find(deed.warp);
  if (delay == delays_.end()) return;
  const auto came_between = [&](const Deed& other) {
    const bool is_own = other.warp == deed.warp && (delay->second.decision.kind != schedule::Kind::kLanes ||
                                                    other.lane == deed.lane || other.time == deed.time);
    return other.time > delay->second.since && !is_own;
  };
  const bool was_written = came_between(word.write);
  if (!was_written && !(writes && came_between(word.read))) return;
  const Deed& first = was_written ? word.write : word.read;
  policy_.tell({delay->second.decision.name(),
                fmt::format("{} is late: {} {} a word at {} before {} {} it at {}", doer_text(deed, first),
                            doer_text(first, deed), was_written ? "writes" : "reads", line_text(first.position->where),
                            doer_text(deed, first), writes ? "writes" : "reads", line_text(deed.position->where))});
  delays_.erase(delay);
}

void Narrator::tell_if_missed(const Word& word, const Deed& poll, const std::byte* storage) {
  const uint64_t last_poll = std::exchange(last_polls_[{poll.warp, storage}], poll.time);
  const bool same_launch = std::get<0>(word.overwritten.warp) == std::get<0>(poll.warp);
  if (word.overwritten.time <= last_poll || !same_launch || word.write.warp == poll.warp) return;
  if (std::exchange(missed_write_, word.write.time) == word.write.time) return;
  policy_.tell({schedule::missed_value_at(poll.position->where.line),
                fmt::format("{} overwrites at {} what {} wrote at {}, before {} reads it at {}",
                            doer_text(word.write, poll), line_text(word.write.position->where),
                            doer_text(word.overwritten, word.overwritten.warp == poll.warp ? word.write : poll),
                            line_text(word.overwritten.position->where), doer_text(poll, word.write),
                            line_text(poll.position->where))});
}

}  // namespace gridlock::engine
