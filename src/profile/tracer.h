#pragma once

#include <map>

#include "engine/observer.h"
#include "profile/requests.h"
#include "profile/trace.h"

namespace gridlock::profile {

// Writes down what one block does, until each warp has done `most_work`.
class Tracer {
 public:
  Tracer(const Code& code, const Hardware& hardware, uint64_t block, uint32_t warps, double most_work);

  // Nothing more is worth telling it.
  [[nodiscard]] bool is_full() const { return is_full_; }

  void reach(uint32_t warp, uint32_t segment);
  void access(uint32_t warp, uint32_t site, abi::Space space, const Access& access);
  void call(uint32_t warp, uint32_t site, LaneMask lanes, const PerLane<uint64_t>* operands);
  void access_by_service(uint32_t warp, const engine::Accesses& accesses);
  void reach_barrier(uint32_t warp, uint32_t id);
  void release_barrier(uint32_t id, uint32_t waiting);

  BlockTrace finish(Stretches& stretches) &&;

 private:
  struct Warp {
    WarpTrace trace;
    double work = 0;
    bool is_full = false;
  };

  Request* add_request(uint32_t warp, Request request);
  void add_lines(WarpTrace& trace, Request& request, const Access& access);
  [[nodiscard]] Request shared_request(const abi::Site& site, const AccessRole& role, const Access& access) const;
  uint32_t channel_of(uint32_t key);
  void forget_failed_polls(WarpTrace& trace, uint32_t segment) const;

  const Code& code_;
  const Hardware& hardware_;
  uint64_t block_;
  double most_work_;
  double ignored_work_ = 0;
  uint32_t full_warps_ = 0;
  bool is_full_ = false;
  std::vector<Warp> warps_;
  std::map<uint32_t, uint32_t> channels_;  // by an mbarrier's address, or a barrier's id
  std::vector<uint32_t> signals_;
};

// Who may be served together in shared memory.
Sharing sharing_of(const abi::Site& site, const AccessRole& role);

}  // namespace gridlock::profile
