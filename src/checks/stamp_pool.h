#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "checks/record.h"

namespace gridlock::checks {

// The storage of shadow memory. It lies in huge pages, since each access of a kernel's reaches several planes.
class StampPool {
 public:
  static constexpr size_t kPlaneStamps = 1024;

  // A plane of zeros.
  Stamp* take();
  void give_back(Stamp* plane) { free_.push_back(plane); }

 private:
  struct Free {
    void operator()(Stamp* chunk) const { std::free(chunk); }
  };

  void grow();

  std::vector<std::unique_ptr<Stamp, Free>> chunks_;
  std::vector<Stamp*> free_;
};

}  // namespace gridlock::checks
