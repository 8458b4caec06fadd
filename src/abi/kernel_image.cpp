#include "abi/kernel_image.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <cstring>
#include <sstream>

namespace gridlock {

void serialize(auto& archive, SourceLine& where) { archive(where.file, where.line, where.column, where.ptx); }

}  // namespace gridlock

namespace gridlock::abi {

void serialize(auto& archive, Slot& slot) { archive(cereal::binary_data(&slot, sizeof slot)); }
void serialize(auto& archive, Site& site) { archive(cereal::binary_data(&site, sizeof site)); }
void serialize(auto& archive, Dependence& on) { archive(on.carried, on.sites); }
void serialize(auto& archive, Loop::Carried& carried) { archive(carried.slot, carried.bits); }
void serialize(auto& archive, Loop::Write& write) { archive(write.site, write.value, write.fixed, write.address); }
void serialize(auto& archive, SharedVariable& variable) { archive(variable.name, variable.address, variable.bytes); }

void serialize(auto& archive, Position& position) {
  archive(position.instruction, position.opcode, position.where, position.callers);
}

void serialize(auto& archive, ListedOperand& operand) {
  archive(operand.kind, operand.is_address, operand.number, operand.value);
}

void serialize(auto& archive, Statement& statement) {
  archive(statement.opcode, statement.where, statement.results, statement.operands, statement.guard,
          statement.begins_segment, statement.has_label, statement.forbids_unrolling);
}

void serialize(auto& archive, Stop& stop) {
  archive(stop.kind, stop.barrier.kind, stop.barrier.aligned, stop.whole_block, stop.meeting, stop.rows, stop.position,
          stop.site, stop.loop, stop.live, stop.pending);
}

void serialize(auto& archive, Loop& loop) {
  archive(loop.parent, loop.position, loop.counted, loop.polls, loop.cooperates, loop.carried, loop.exits, loop.writes);
}

void serialize(auto& archive, KernelInfo& info) {
  archive(info.frame_bytes, info.meeting_offset, info.local_bytes, info.shared_begin, info.shared_end,
          info.parameter_bytes, info.symbols, info.services, info.shared, info.positions, info.sites, info.stops,
          info.loops, info.grid_sync_traps, info.listing);
}

std::string serialise(const KernelInfo& info) {
  std::ostringstream body;
  cereal::BinaryOutputArchive{body}(info);
  const uint64_t size = body.view().size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(body.view());
}

KernelInfo deserialise(const char* bytes) {
  uint64_t size = 0;
  std::memcpy(&size, bytes, sizeof size);
  std::istringstream body(std::string(bytes + sizeof size, size));
  KernelInfo info;
  cereal::BinaryInputArchive{body}(info);
  return info;
}

}  // namespace gridlock::abi
