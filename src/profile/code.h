// A kernel as NVIDIA's assembler is likely to leave it.
#pragma once

#include <vector>

#include "abi/kernel_image.h"
#include "profile/operation.h"
#include "profile/registers.h"

namespace gridlock::profile {

// Statements that run from the first to the last.
struct Segment {
  uint32_t first = 0;
  uint32_t end = 0;
  uint32_t loop = abi::kNoLoop;
  double issues = 0;
  bool is_predicated = false;  // the branch around it is dropped
  bool is_unrolled = false;    // it is a loop by itself, and four turns become one
  bool waits = false;          // its loop only polls, so its turns depend on the schedule
};

// How the requests of an access are judged.
struct AccessRole {
  uint32_t bytes = 0;  // for each lane; 0 if the machine code makes no such access
  LaneMask lanes = kAllLanes;
  bool is_constant = false;
  bool is_matrix = false;        // whole rows of 16 bytes move
  bool is_combined = false;      // an atomic whose lanes at one address become one update
  bool is_float_update = false;  // which shared memory does by compare-and-swap
};

class Code {
 public:
  Code(const abi::KernelInfo& kernel, const Hardware& hardware);

  const abi::KernelInfo& info;
  std::vector<Opcode> opcodes;  // these three are by statement
  std::vector<Operation> operations;
  std::vector<uint32_t> segment_of;
  std::vector<Segment> segments;
  std::vector<AccessRole> roles;  // by site
  Registers registers;
  bool passes_time = false;  // it sleeps, or waits for the clock alone

  // Is a value that a segment leaves in this register ever read?
  [[nodiscard]] bool outlives_segment(uint32_t number) const;

 private:
  void find_segments();
  void find_roles(const Hardware& hardware);
  void find_waiting_loops();
  void choose_control_flow(Segment& segment);
};

}  // namespace gridlock::profile
