// Makes one kernel of many forms. Each thread runs one case of every form.
//
// A form may use %p, %h (16 bits), %r and %s (32 bits), and %a, %b and %r64 (64 bits) as it likes. A matrix form may
// read %scratch, the shared address of its warp's 1,024 bytes; %mine, which is 16 bytes a lane further; and
// %global_tile, a copy of the tile.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gridlock::conformance {

// A form's results: every case of the first, then of the second.
using Results = std::vector<uint64_t>;

// Runs as `run(inputs, outputs)` in `cases` threads, in blocks of kBlockThreads.
struct Kernel {
  std::vector<std::string> forms;
  unsigned cases = 0;
  std::string ptx;
  std::vector<std::byte> inputs;
  size_t output_bytes = 0;

  // For each of `forms`.
  [[nodiscard]] std::vector<Results> results(std::span<const std::byte> outputs) const;
};

inline constexpr unsigned kBlockThreads = 128;

// Splits `forms` into runs that fit into one kernel.
std::vector<std::vector<std::string>> group_forms(const std::vector<std::string>& forms);

Kernel make_kernel(const std::vector<std::string>& forms, std::string_view target = "sm_90a");

}  // namespace gridlock::conformance
