#include "conformance/suite/recording.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdlib>
#include <fstream>

namespace gridlock::conformance {

uint64_t digest(const Results& results) { return XXH64(results.data(), results.size() * sizeof(uint64_t), 0); }

std::vector<Recorded> read_recording(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::vector<Recorded> recording;
  for (std::string form, rest; std::getline(file, form, '\t') && std::getline(file, rest);) {
    Recorded& recorded = recording.emplace_back(Recorded{.form = form});
    if (rest.starts_with('#')) {
      recorded.digest = std::stoull(rest.substr(1), nullptr, 16);
      continue;
    }
    for (char *at = rest.data(), *end = nullptr;; at = end) {
      const uint64_t value = std::strtoull(at, &end, 16);
      if (end == at) break;
      recorded.results.push_back(value);
    }
  }
  return recording;
}

std::ostream& operator<<(std::ostream& out, const Recorded& recorded) {
  if (recorded.digest) return out << fmt::format("{}\t#{:016x}\n", recorded.form, *recorded.digest);
  return out << fmt::format("{}\t{:x}\n", recorded.form, fmt::join(recorded.results, " "));
}

}  // namespace gridlock::conformance
