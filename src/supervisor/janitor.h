#pragma once

#include <sys/types.h>

#include <string>

#include "support/files.h"

namespace gridlock::supervisor {

// A process that sleeps as long as this object lives. If the supervisor is killed outright, the janitor kills every
// process that inherited its mark, even one that has left the program's process group.
class Janitor {
 public:
  Janitor();
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor();

  // NAME=VALUE, for the program's environment.
  [[nodiscard]] const std::string& mark() const { return mark_; }

 private:
  std::string mark_;
  Descriptor alive_;  // the janitor reads the other end of this pipe
  pid_t process_ = -1;
};

}  // namespace gridlock::supervisor
