// A small waiting program: one list of steps, which every thread goes through, skipping those that are not for it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gridlock::generated {

// Each warp has two lanes with a role of their own, and a crowd of all the others.
enum class Part { kFirst, kSecond, kCrowd };
constexpr unsigned kParts = 3;

// One bit for each part of each warp.
using Roles = uint32_t;
constexpr Roles role_of(unsigned warp, Part part) { return 1U << (warp * kParts + static_cast<unsigned>(part)); }
constexpr Roles whole_warp(unsigned warp) { return 7U << warp * kParts; }

// Either written into the kernel, or read from the launch's table, so that one kernel serves many programs.
struct Number {
  uint32_t fixed = 0;
  std::vector<uint32_t> by_block;

  [[nodiscard]] uint32_t in(unsigned block) const { return by_block.empty() ? fixed : by_block[block]; }
};

enum class Action {
  kStore,          // word = operand
  kAdd,            // word += 1, atomically
  kIncrement,      // word += 1 with a plain load and store, under a lock
  kLockedAdd,      // the same, taking and releasing the lock in the next word
  kWaitAtLeast,    // until word >= operand
  kWaitEqual,      // until word == operand
  kTry,            // as kWaitAtLeast, but it gives up
  kLock,           // until word goes from 0 to 1
  kTakeTicket,     // ticket = word++
  kWaitForTicket,  // until word == ticket
  kBlockBarrier,   // of all threads that have not exited
  kWarpBarrier,    // of the whole warp
  kPairBarrier,    // of its first and second part
  kNamedSync,      // on the barrier numbered `word`, for `operand` warps
  kNamedArrive,
};

// Who leaves a wait together, through a vote or barrier inside its loop.
enum class Group { kThread, kWarp, kBlock };

struct Step {
  Action action;
  Roles roles = 0;
  Number enabled{1};
  bool in_shared = false;
  Number word;
  Number operand;
  // The order of the steps on this word matters. If not, the word only grows, and whatever it allows stays allowed.
  // Crowds never use such a word, so that one thread of the model can stand for all their lanes.
  bool contested = false;
  Group group = Group::kThread;
  uint64_t spelling = 0;  // seeds the choices that change the PTX but not its meaning
};

constexpr unsigned kTallyWord = 0;  // each thread adds the number of steps that it took
constexpr unsigned kFirstFreeWord = 1;

struct Program {
  std::vector<Step> steps;
  unsigned threads = 32;
  unsigned first_lane = 0;
  unsigned second_lane = 1;
  bool ragged = false;  // some threads skip barriers, so those cannot be aligned ones
  unsigned global_words = kFirstFreeWord;
  unsigned shared_words = 0;

  unsigned blocks = 1;
  std::string_view gpu = "h100";
  unsigned sms = 1;
  unsigned blocks_per_sm = 1;
  unsigned shared_bytes = 0;  // dynamic, and so many that exactly `blocks_per_sm` fit

  [[nodiscard]] unsigned warps() const { return (threads + 31) / 32; }
  [[nodiscard]] Roles everyone() const { return (1U << warps() * kParts) - 1; }
};

}  // namespace gridlock::generated
