// Runs lowered IR as one thread, so that lowering can be tested apart from the passes and the engine.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/ir.h"

namespace gridlock::lower {

struct Trace {
  std::vector<uint64_t> stored;  // to global memory, in order
  std::string service;           // the first that was called, which ends the run
};

// Knows integers and local memory. Every parameter is `argument`.
Trace run_one_thread(const ir::Kernel& kernel, uint64_t argument);

}  // namespace gridlock::lower
