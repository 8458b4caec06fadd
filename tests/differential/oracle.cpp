#include "differential/oracle.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "support/numbers.h"

namespace gridlock::differential {
namespace {

class Block {
 public:
  Block(const Program& program, Dim3 place, Bytes& global)
      : code_(program.instructions), shared_(program.shared_bytes) {
    for (unsigned index = 0; index < program.block.volume(); ++index) {
      threads_.push_back({.place = program.block.place_of(index),
                          .block = place,
                          .lane = index % 32,
                          .registers = std::vector<uint64_t>(program.registers.size()),
                          .global = &global,
                          .shared = &shared_,
                          .local = Bytes(program.local_bytes)});
    }
  }

  void run() {
    for (bool met = true; met;) {
      for (Thread& thread : threads_) run_to_meeting(thread);
      met = false;
      for (Thread& thread : threads_) met |= try_to_meet(thread);
    }
    if (!std::ranges::all_of(threads_, &Thread::exited)) throw std::logic_error("the generated kernel deadlocks");
  }

 private:
  void run_to_meeting(Thread& thread) const {
    while (!thread.exited && !code_[thread.next].meeting) code_[thread.next++].run(thread);
  }

  bool try_to_meet(Thread& thread) {
    if (thread.exited || !code_[thread.next].meeting) return false;
    const Meeting& meeting = *code_[thread.next].meeting;
    std::vector<Thread*> peers;
    for (Thread& other : meeting.mask ? warp_of(thread) : std::span(threads_)) {
      if (other.exited || (meeting.mask && (thread[*meeting.mask] >> other.lane & 1) == 0)) continue;
      if (other.next != thread.next || (meeting.mask && other[*meeting.mask] != thread[*meeting.mask])) return false;
      peers.push_back(&other);
    }
    // A target is never an operand, so one thread's result cannot disturb the next one's.
    for (Thread* peer : peers) {
      if (meeting.target) peer->set(*meeting.target, meeting.result(*peer, peers));
      ++peer->next;
    }
    return true;
  }

  std::span<Thread> warp_of(Thread& thread) {
    const auto rest = std::span(threads_).subspan(&thread - threads_.data() - thread.lane);
    return rest.first(std::min<size_t>(32, rest.size()));
  }

  const std::vector<Instruction>& code_;
  Bytes shared_;
  std::vector<Thread> threads_;
};

}  // namespace

void Thread::set(const Value& target, uint64_t value) { registers[*target.slot] = value & low_bits(target.bits); }

uint8_t* Thread::at(uint64_t address, unsigned bytes) {
  Bytes& space = *std::array{global, shared, &local}.at(address >> kSpaceShift);
  const uint64_t offset = address & low_bits(kSpaceShift);
  if (offset + bytes > space.size() || offset % bytes != 0) throw std::logic_error("the generated access is illegal");
  return &space[offset];
}

std::string Program::ptx() const {
  std::string text = fmt::format(
      ".version 8.0\n.target sm_80\n.address_size 64\n"
      ".visible .entry run(.param .u64 memory, .param .u32 n0, .param .u32 n1, .param .u32 n2, .param .u32 n3)\n"
      ".maxntid {}, {}, {}\n{{\n.shared .align 16 .b8 in_shared[{}];\n.local .align 16 .b8 in_local[{}];\n",
      block.x, block.y, block.z, std::max(shared_bytes, 1U), std::max(local_bytes, 1U));
  text += fmt::format(".reg .pred %p<{0}>;\n.reg .b32 %r<{0}>;\n.reg .b64 %d<{0}>;\n", registers.size());
  for (const Instruction& instruction : instructions) text += instruction.text + "\n";
  return text + "}\n";
}

Bytes evaluate(const Program& program) {
  Bytes memory = program.memory;
  for (uint64_t index = 0; index < program.grid.volume(); ++index) {
    Block(program, program.grid.place_of(index), memory).run();
  }
  return memory;
}

}  // namespace gridlock::differential
