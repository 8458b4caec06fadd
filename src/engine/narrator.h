#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "engine/observer.h"
#include "schedule/policy.h"

namespace gridlock::engine {

// "block 3", "warp 2 of block 3" or "thread 64 of block 3": as little as tells these lanes from the others.
std::string actor_text(const Block& block, uint32_t warp, LaneMask lanes);

// Tells a policy's listener what came of its decisions: who got to a word first, while a warp was held.
class Narrator : public Observer {
 public:
  explicit Narrator(const schedule::Policy& policy) : policy_(policy) {}

  void held(schedule::Decision decision, const Block& block, uint32_t warp);
  void accessing(const Block& block, uint32_t warp, const WarpAccess& access) override;

 private:
  using WarpId = std::tuple<uint64_t, uint64_t, uint32_t>;  // grid, block and warp

  struct Deed {
    uint64_t time = 0;
    WarpId warp;
    unsigned lane = 0;
    const abi::Position* position = nullptr;
    const std::string* kernel = nullptr;
  };
  struct Word {
    Deed read;
    Deed write;
    Deed overwritten;
  };
  struct Delay {
    schedule::Decision decision;
    uint64_t since;
  };

  static WarpId id_of(const Block& block, uint32_t warp);
  static std::string doer_text(const Deed& deed, const Deed& other);
  void tell_if_overtaken(const Word& word, const Deed& deed, bool writes);
  void tell_if_missed(const Word& word, const Deed& poll, const std::byte* storage);

  const schedule::Policy& policy_;
  uint64_t time_ = 0;
  std::unordered_map<const std::byte*, Word> words_;
  std::map<WarpId, Delay> delays_;  // that have had no visible effect yet
  std::map<std::pair<WarpId, const std::byte*>, uint64_t> last_polls_;
  uint64_t missed_write_ = 0;  // the time of the last one told
};

}  // namespace gridlock::engine
