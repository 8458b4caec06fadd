// What one PTX text declares. Scanning skips function bodies and initialisers, which are parsed on demand.
// See program.h for modules that are linked together, which is what a loader wants even for a single one.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/types.h"
#include "support/dim3.h"

namespace gridlock::ptx {

// Every string_view in this folder points into a module's text.
using Text = std::shared_ptr<const std::string>;

enum class Linkage : uint8_t { kFileLocal, kVisible, kWeak, kExtern };

struct Variable {
  std::string_view name;
  Space space = Space::kGlobal;
  Linkage linkage = Linkage::kFileLocal;
  Type type = Type::kB8;
  uint64_t bytes = 0;  // 0 for an array of unknown size, such as dynamic shared memory
  uint32_t alignment = 1;
  uint32_t offset = 0;  // of a parameter, among its function's
  bool managed = false;
  std::vector<uint64_t> extents;  // array dimensions, then the length of a vector
  std::string_view initializer;   // the text after `=`

  // Set by linking.
  std::string link_name;  // unique in the program; equal to `name` unless an earlier module has taken that
  unsigned module = 0;
};

// A kernel or a device function.
struct Function {
  std::string_view name;
  Linkage linkage = Linkage::kFileLocal;
  bool is_kernel = false;
  std::vector<Variable> parameters;
  std::vector<Variable> results;
  uint32_t parameter_bytes = 0;
  std::string_view body;      // with its braces; empty for a declaration
  std::string_view alias_of;  // .alias

  std::optional<Dim3> max_threads;             // .maxntid
  std::optional<Dim3> required_threads;        // .reqntid
  std::optional<uint32_t> max_registers;       // .maxnreg
  std::optional<uint32_t> min_blocks_per_sm;   // .minnctapersm
  std::optional<Dim3> required_cluster;        // .reqnctapercluster
  std::optional<uint32_t> max_cluster_blocks;  // .maxclusterrank
  bool explicit_cluster = false;               // .explicitcluster
  bool blocks_are_clusters = false;            // .blocksareclusters

  // Set by linking.
  uint64_t address = 0;  // what a pointer to it holds; no memory lies there
  unsigned module = 0;
};

struct Module {
  Text text;
  unsigned version = 0;          // 88 for PTX 8.8
  unsigned target = 0;           // 90 for sm_90 and sm_90a
  std::string_view target_name;  // "sm_90a"
  bool debug = false;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<uint32_t, std::string> files;  // by the number that .loc uses
};

// Throws InputError, with the line, for text that is not PTX; Unsupported for PTX that gridlock cannot take.
Module scan_module(Text text);

}  // namespace gridlock::ptx
