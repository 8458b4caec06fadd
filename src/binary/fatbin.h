#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock::binary {

// What code was compiled for.
struct Target {
  enum class Reach { kPortable, kFamily, kExact };  // sm_100, sm_100f, sm_100a

  unsigned sm = 0;  // 90 for compute capability 9.0
  Reach reach = Reach::kPortable;

  [[nodiscard]] std::string name() const;  // "sm_90a"
  // Whether a real GPU of this capability runs PTX, or machine code, with this target.
  [[nodiscard]] bool ptx_runs_on(unsigned gpu_sm) const;
  [[nodiscard]] bool cubin_runs_on(unsigned gpu_sm) const;

  auto operator<=>(const Target&) const = default;
};

// One piece of code in a fatbin, still compressed.
struct Entry {
  enum class Kind { kPtx, kCubin, kOther };
  enum class Compression { kNone, kLz4, kZstd };

  Kind kind = Kind::kOther;
  Target target;
  Compression compression = Compression::kNone;
  std::string_view payload;
  uint64_t uncompressed_size = 0;
  std::string_view ptxas_options;  // those that the build gave for this PTX

  // Decompresses. Throws InputError if it is damaged.
  [[nodiscard]] std::string contents() const;
};

using Fatbin = std::vector<Entry>;

[[nodiscard]] bool is_fatbin(std::string_view bytes);
// The entries point into `bytes`, which may hold several fatbins end to end. Throws InputError if they are damaged.
std::vector<Fatbin> read_fatbins(std::string_view bytes);
// For a fatbin in this process's memory, whose size only its header knows.
std::string_view fatbin_bytes_at(const void* start);
Fatbin read_fatbin_at(const void* start);

// A fatbin of one entry, for PTX text or a cubin that stands alone.
Fatbin wrap_in_fatbin(std::string_view ptx_or_cubin);

}  // namespace gridlock::binary
