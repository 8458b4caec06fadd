#include "profile/folding.h"

#include <map>
#include <utility>

namespace gridlock::profile {
namespace {

using Kind = abi::ListedOperand::Kind;

constexpr double kGuardLatency = 13;
constexpr int kMostCopies = 3;

void fold_away(Operation& operation) { static_cast<Cost&>(operation) = {.action = Action::kNothing, .issues = 0}; }

bool has_constant(const abi::Statement& statement) {
  return std::ranges::count(statement.operands, Kind::kConstant, &abi::ListedOperand::kind) > 0;
}

class Folder {
 public:
  Folder(Code& code, const Hardware& hardware)
      : code_(code), hardware_(hardware), has_absorbed_(code.operations.size()) {}

  void fold(uint32_t index) {
    Operation& operation = code_.operations[index];
    if (operation.action != Action::kCompute || operation.writes.size() != 1) return;
    const Registers::Facts& result = code_.registers[operation.writes[0]];
    if (result.is_guard) operation.latency = kGuardLatency * hardware_.latency_scale;
    if (!result.varies && !code_.opcodes[index].is_float() && hardware_.generation >= 75) operation.busy = 0;
    if (reuses_reciprocal(index)) {
      static_cast<Cost&>(operation) = cost_of(Pipe::kMultiply, 4, 60, hardware_);
      operation.issues = 9;
    }
    if (result.readers.empty()) return fold_away(operation);
    if (result.writers.size() != 1 || !code_.info.listing[index].guard.empty()) return;
    if (!fold_into_addresses(index, result.readers) && result.readers.size() == 1) fold_into(index, result.readers[0]);
  }

 private:
  [[nodiscard]] bool all(const std::vector<uint32_t>& readers, auto holds) const {
    return std::ranges::all_of(readers, [&](uint32_t reader) { return holds(code_.opcodes[reader], reader); });
  }

  // Most of an integer division depends on the divisor alone, and is hoisted or shared.
  [[nodiscard]] bool reuses_reciprocal(uint32_t index) const {
    const Opcode& op = code_.opcodes[index];
    const auto& operands = code_.info.listing[index].operands;
    if (!op.is("div", "rem") || op.is_float() || operands.size() != 2 || operands[1].kind != Kind::kRegister)
      return false;
    const Registers::Facts& divisor = code_.registers[operands[1].number];
    const auto loop_of = [&](uint32_t at) { return code_.segments[code_.segment_of[at]].loop; };
    const auto divides_earlier = [&](uint32_t reader) {
      return reader < index && code_.opcodes[reader].is("div", "rem");
    };
    return divisor.writers.size() == 1 &&
           (loop_of(divisor.writers[0]) != loop_of(index) || std::ranges::any_of(divisor.readers, divides_earlier));
  }

  // base + index * size is one instruction, and an access adds a constant by itself.
  bool fold_into_addresses(uint32_t index, const std::vector<uint32_t>& readers) {
    const Opcode& op = code_.opcodes[index];
    if (op.is_float()) return false;
    const bool by_constant = has_constant(code_.info.listing[index]);
    const auto is_address = [&](const Opcode&, uint32_t reader) {
      return code_.operations[reader].base == code_.operations[index].writes[0];
    };
    const auto is_sum = [&](const Opcode& reader, uint32_t at) { return reader.is("add") && !has_absorbed_[at]; };
    const bool scales = (op.is("mul") && op.has("wide")) || (op.is("shl") && by_constant);
    if (scales && all(readers, is_sum)) {
      for (const uint32_t reader : readers) {
        if (op.is("mul")) static_cast<Cost&>(code_.operations[reader]) = code_.operations[index];
        has_absorbed_[reader] = true;
      }
    } else if (!op.is("add") || !by_constant || has_absorbed_[index] || !all(readers, is_address)) {
      return false;
    }
    fold_away(code_.operations[index]);
    return true;
  }

  // Fused multiply-adds, sums and logic of three operands, and comparisons that combine their result with another.
  void fold_into(uint32_t index, uint32_t reader) {
    const Opcode& op = code_.opcodes[index];
    const Opcode& user = code_.opcodes[reader];
    if (op.is("not")) return fold_away(code_.operations[index]);
    if (has_absorbed_[index] || has_absorbed_[reader] || code_.segment_of[index] != code_.segment_of[reader]) return;
    const bool fuses = op.is("mul") && user.is("add", "sub") && !op.has("rn", "hi") && !user.has("rn");
    const bool adds = op.is("add", "sub") && user.is("add", "sub") && !op.is_float();
    const bool combines = op.is("and", "or", "xor", "setp") && user.is("and", "or", "xor");
    if (!fuses && !adds && !combines) return;
    if (fuses) static_cast<Cost&>(code_.operations[reader]) = code_.operations[index];
    has_absorbed_[reader] = true;
    fold_away(code_.operations[index]);
  }

  Code& code_;
  const Hardware& hardware_;
  std::vector<bool> has_absorbed_;
};

class Widener {
 public:
  explicit Widener(Code& code) : code_(code), site_of_(code.operations.size(), Operation::kNone) {
    for (uint32_t site = 0; site < code.roles.size(); ++site) {
      if (code.roles[site].bytes != 0) site_of_[code.info.sites[site].statement] = site;
    }
  }

  void widen(const Segment& segment) {
    Action open_action = Action::kNothing;
    for (uint32_t index = segment.first; index < segment.end; ++index) {
      const Operation& operation = code_.operations[index];
      const bool may_alias = operation.has_requests() && (operation.in_shared || operation.in_any_space);
      if (may_alias && operation.action != Action::kShuffle &&
          std::exchange(open_action, operation.action) != operation.action)
        close_all();
      if (is_candidate(index)) open_[operation.base].emplace(operation.offset, index);
      for (const uint32_t written : operation.writes) close(written);
    }
    close_all();
  }

 private:
  using ByOffset = std::map<int64_t, uint32_t>;

  [[nodiscard]] bool is_candidate(uint32_t index) const {
    const Operation& operation = code_.operations[index];
    return code_.opcodes[index].is("ld", "st") && operation.in_shared && !operation.is_ordered &&
           operation.base != Operation::kNone && code_.info.listing[index].guard.empty() &&
           site_of_[index] != Operation::kNone && bytes_of(index) >= 4;
  }
  [[nodiscard]] uint32_t& bytes_of(uint32_t index) const { return code_.roles[site_of_[index]].bytes; }

  void close_all() {
    while (!open_.empty()) close(open_.begin()->first);
  }

  void close(uint32_t base) {
    auto group = open_.extract(base);
    if (group.empty()) return;
    ByOffset& accesses = group.mapped();
    while (!accesses.empty()) {
      if (!join_first(accesses, 16) && !join_first(accesses, 8)) accesses.erase(accesses.begin());
    }
  }

  bool join_first(ByOffset& accesses, uint32_t width) {
    const auto [start, leader] = *accesses.begin();
    if (!code_.registers.low_bits_of(code_.info.listing[leader].operands[0]).is_multiple_of(width)) return false;
    std::vector<uint32_t> members;
    int64_t end = start;
    for (auto next = accesses.begin(); next != accesses.end() && next->first == end && end < start + width; ++next) {
      members.push_back(next->second);
      end += bytes_of(next->second);
    }
    if (end != start + width) return false;
    accesses.erase(accesses.begin(), accesses.lower_bound(end));
    join(members, width);
    return true;
  }

  // The lowest member's requests stand for all. A load takes the place of the first in the code, a store of the last.
  void join(const std::vector<uint32_t>& members, uint32_t width) {
    Operation whole = code_.operations[members[0]];
    for (const uint32_t member : members) {
      Operation& part = code_.operations[member];
      if (member != members[0]) {
        whole.reads.insert(whole.reads.end(), part.reads.begin(), part.reads.end());
        whole.writes.insert(whole.writes.end(), part.writes.begin(), part.writes.end());
      }
      fold_away(part);
      part.writes.clear();
      bytes_of(member) = member == members[0] ? width : 0;
    }
    code_.operations[whole.action == Action::kLoad ? std::ranges::min(members) : std::ranges::max(members)] = whole;
  }

  Code& code_;
  std::vector<uint32_t> site_of_;
  std::map<uint32_t, ByOffset> open_;  // by base register
};

// The statement of this segment that gives the register its value, looking through copies.
uint32_t source_in(const Code& code, const Segment& segment, uint32_t number) {
  for (int copies = 0; copies <= kMostCopies; ++copies) {
    const auto& writers = code.registers[number].writers;
    const auto writer =
        std::ranges::find_if(writers, [&](uint32_t at) { return at >= segment.first && at < segment.end; });
    if (writer == writers.end()) break;
    const Operation& operation = code.operations[*writer];
    if (!code.opcodes[*writer].is("mov", "cvt") || operation.reads.size() != 1) return *writer;
    number = operation.reads[0];
  }
  return Operation::kNone;
}

bool is_counter(const Code& code, const Segment& segment, uint32_t index) {
  return index != Operation::kNone && code.opcodes[index].is("add") && !code.opcodes[index].is_float() &&
         has_constant(code.info.listing[index]) && code.operations[index].reads.size() == 1 &&
         source_in(code, segment, code.operations[index].reads[0]) == index;
}

}  // namespace

void fold_instructions(Code& code, const Hardware& hardware) {
  Folder folder(code, hardware);
  for (uint32_t index = 0; index < code.operations.size(); ++index) folder.fold(index);
}

void widen_shared_accesses(Code& code) {
  Widener widener(code);
  for (const Segment& segment : code.segments) widener.widen(segment);
}

bool mark_loop_control(Code& code, const Segment& segment) {
  const abi::Statement& branch = code.info.listing[segment.end - 1];
  if (!code.opcodes[segment.end - 1].is("bra") || branch.guard.empty()) return false;
  const uint32_t test = source_in(code, segment, branch.guard[0]);
  if (test == Operation::kNone || !code.opcodes[test].is("setp")) return false;
  const auto counts = [&](uint32_t number) {
    const uint32_t source = source_in(code, segment, number);
    if (is_counter(code, segment, source)) return true;
    return source != Operation::kNone && code.opcodes[source].is("add") &&
           std::ranges::any_of(code.operations[source].reads, [&](uint32_t part) {
             return is_counter(code, segment, source_in(code, segment, part));
           });
  };
  if (std::ranges::none_of(code.operations[test].reads, counts)) return false;
  for (uint32_t index = segment.first; index < segment.end; ++index) {
    code.operations[index].only_turns_loop =
        index == test || index == segment.end - 1 || is_counter(code, segment, index);
  }
  return true;
}

}  // namespace gridlock::profile
