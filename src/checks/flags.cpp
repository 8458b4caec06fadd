#include "checks/flags.h"

namespace gridlock::checks {
namespace {

constexpr uint64_t kWidestFlag = 32;

}  // namespace

ByScope Flags::read(uint64_t address, uint64_t bytes, const Party& reader) const {
  ByScope found;
  for (auto entry = flags_.lower_bound(address - address % kWidestFlag);
       entry != flags_.end() && entry->first < address + bytes; ++entry) {
    const auto& [start, flag] = *entry;
    for (size_t scope = 0; start + flag.bytes > address && scope < scopes_within(reader.scope); ++scope) {
      const auto clock = flag.clocks.find({scope, reader.homes[scope]});
      if (clock != flag.clocks.end()) found[scope].join(clock->second);
    }
  }
  return found;
}

void Flags::write(uint64_t address, uint32_t bytes, const Party& writer, const ByScope& clocks, bool updates) {
  // A fence of any scope fills in the narrowest.
  if (clocks[0].empty() && (updates || !flags_.contains(address))) return;
  Flag& flag = flags_[address];
  flag.bytes = bytes;
  const std::pair thread(writer.homes[0], writer.thread);
  if (std::exchange(flag.last_writer, thread) != thread && !updates) flag.clocks.clear();
  for (size_t scope = 0; scope < scopes_within(writer.scope) && !clocks[scope].empty(); ++scope)
    flag.clocks[{scope, writer.homes[scope]}].join(clocks[scope]);
}

}  // namespace gridlock::checks
