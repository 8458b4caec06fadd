// What a kernel must compute, worked out one thread and one instruction at a time with none of gridlock's code.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/dim3.h"

namespace gridlock::differential {

using Bytes = std::vector<uint8_t>;

// A register, or a constant.
struct Value {
  std::string text;
  unsigned bits = 32;
  std::optional<size_t> slot;
  uint64_t constant = 0;
};

// The oracle's addresses say their space in the top bits, so generic ones need no conversion.
enum class Space { kGlobal, kShared, kLocal };
constexpr unsigned kSpaceShift = 40;
constexpr uint64_t start_of(Space space) { return static_cast<uint64_t>(space) << kSpaceShift; }

struct Thread {
  Dim3 place;
  Dim3 block;
  unsigned lane = 0;
  std::vector<uint64_t> registers;
  Bytes* global = nullptr;
  Bytes* shared = nullptr;
  Bytes local;
  size_t next = 0;
  bool exited = false;

  uint64_t operator[](const Value& value) const { return value.slot ? registers[*value.slot] : value.constant; }
  void set(const Value& target, uint64_t value);
  // Throws if the bytes are outside their space or misaligned, which is the generator's fault.
  uint8_t* at(uint64_t address, unsigned bytes);
};

using Peers = std::span<Thread* const>;

// An instruction that waits for other threads: all that have not exited, in the block or in `mask`.
struct Meeting {
  std::optional<Value> mask;
  std::optional<Value> target;
  std::function<uint64_t(const Thread& self, Peers peers)> result;
};

struct Instruction {
  std::string text;
  std::function<void(Thread&)> run;
  std::optional<Meeting> meeting;
};

struct Program {
  Dim3 grid;
  Dim3 block;
  std::array<uint32_t, 4> numbers{};  // the parameters that follow the address of `memory`
  Bytes memory;
  uint32_t shared_bytes = 0;
  uint32_t local_bytes = 0;
  std::vector<Value> registers;
  std::vector<Instruction> instructions;

  // One kernel, named `run`.
  [[nodiscard]] std::string ptx() const;
};

// Global memory after the launch.
Bytes evaluate(const Program& program);

}  // namespace gridlock::differential
