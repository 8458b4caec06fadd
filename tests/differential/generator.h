#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "differential/oracle.h"

namespace gridlock::differential {

using StatementId = uint64_t;

struct Generated {
  Program program;
  std::vector<StatementId> statements;  // outer ones before those inside them
};

// A kernel that ends, has no races, and has one right result. Leaving statements out changes none of the others.
Generated generate(uint64_t seed, const std::set<StatementId>& left_out = {});

}  // namespace gridlock::differential
