#include "engine/shared_names.h"

#include <fmt/core.h>

#include "binary/symbols.h"
#include "support/numbers.h"
#include "support/wording.h"

namespace gridlock::engine {

std::string describe_shared(const Grid& grid, uint32_t address) {
  const uint32_t rank = address >> abi::kSharedRankShift;
  const bool in_cluster = rank >= 1 && rank <= grid.cluster_size().volume();
  const int64_t offset = in_cluster ? address & low_bits(abi::kSharedRankShift) : sign_extend(address, 32);
  const abi::SharedVariable* nearest = nullptr;
  for (const abi::SharedVariable& variable : grid.info().shared) {
    const auto rating = [&](const abi::SharedVariable& v) {
      return v.address <= offset ? int64_t{v.address} : -int64_t{v.address};
    };
    if (nearest == nullptr || rating(variable) > rating(*nearest)) nearest = &variable;
  }
  if (nearest == nullptr) return fmt::format("shared address {}, in a kernel without shared memory", offset);

  std::string name = binary::demangle(nearest->name);
  if (const size_t scope = name.rfind("::"); scope != std::string::npos) name.erase(0, scope + 2);
  const bool dynamic = nearest->bytes == 0;
  const uint32_t bytes = dynamic ? grid.launch.needs.dynamic_shared : nearest->bytes;
  std::string text = fmt::format("the {} {}", dynamic ? "dynamic shared array" : "shared variable", name);
  if (offset != nearest->address || bytes > sizeof(uint64_t) || dynamic) {
    text = fmt::format("byte {} of {} ({})", offset - nearest->address, text, size_text(bytes));
  }
  return in_cluster ? fmt::format("{} in the cluster's block {}", text, rank - 1) : text;
}

}  // namespace gridlock::engine
