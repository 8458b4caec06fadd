#include "checks/roles.h"

#include <string_view>

namespace gridlock::checks {
namespace {

struct Rule {
  std::string_view start;
  std::string_view part;
  Role role;
};

// The first that fits an opcode applies.
constexpr Rule kRules[] = {
    {"cp.async.bulk.commit_group", "", Role::kBulkCommit},
    {"cp.async.bulk.wait_group", ".read", Role::kBulkWaitForReads},
    {"cp.async.bulk.wait_group", "", Role::kBulkWait},
    {"cp.async.commit_group", "", Role::kCommit},
    {"cp.async.wait_group", "", Role::kWait},
    {"cp.async.wait_all", "", Role::kWaitForAll},
    {"cp.async.mbarrier", "", Role::kArriveAfterCopies},
    {"cp.", ".bulk_group", Role::kBulkCopy},
    {"cp.", ".mbarrier::", Role::kSignallingCopy},
    {"cp.async", "", Role::kCopy},
    {"mbarrier.init", "", Role::kMbarrierInit},
};

Role role_of(std::string_view opcode) {
  for (const Rule& rule : kRules) {
    if (opcode.starts_with(rule.start) && opcode.find(rule.part) != std::string_view::npos) return rule.role;
  }
  return Role::kOrdinary;
}

}  // namespace

std::vector<Role> find_roles(const abi::KernelInfo& info) {
  std::vector<Role> roles;
  roles.reserve(info.sites.size());
  for (const abi::Site& site : info.sites) roles.push_back(role_of(info.positions[site.position].opcode));
  return roles;
}

}  // namespace gridlock::checks
