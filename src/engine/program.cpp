#include "engine/program.h"

#include <algorithm>
#include <cstdlib>

#include "engine/service_call.h"
#include "support/numbers.h"

namespace gridlock::engine {
namespace {

abi::Variant variant_of(const Program::Origin& origin) {
  const char* cpu = std::getenv("GRIDLOCK_CPU");
  return {.kernel = origin.symbol,
          .block_size = origin.block_size,
          .analysed = std::getenv("GRIDLOCK_NO_ANALYSES") == nullptr,
          .observed = origin.observed,
          .cpu = cpu == nullptr ? "" : cpu,
          .preemptible = origin.preemptible,
          .stack_limit = origin.stack_limit,
          .counted = origin.counted};
}

}  // namespace

Program::Program(const cache::CodeCache& cache, Origin origin)
    : origin_(std::move(origin)),
      warps_(divide_up<uint32_t>(origin_.block_size.volume(), kWarpSize)),
      tiers_(cache, origin_.source, variant_of(origin_), origin_.blocks * warps_),
      steers_polling_(info().sites.size()),
      faulted_(info().sites.size()) {
  for (const std::string& symbol : info().symbols) symbols_.push_back(origin_.address_of(symbol));
  for (const std::string& name : info().services) services_.push_back(find_service(name));
  for (const abi::Loop& loop : info().loops) {
    if (!loop.polls) continue;
    polls_ = true;
    for (const uint32_t site : loop.exits.sites) steers_polling_[site] = true;
    for (const abi::Loop::Write& write : loop.writes) {
      if (info().sites[write.site].access.space == abi::Space::kGlobal) continue;
      for (const uint32_t site : write.value.sites) steers_polling_[site] = steers_polling_[site] || site != write.site;
    }
  }
}

bool Program::calls(std::string_view service) const { return std::ranges::count(info().services, service) > 0; }

bool Program::first_fault_at(uint32_t site) { return !faulted_[site].test_and_set(); }

}  // namespace gridlock::engine
