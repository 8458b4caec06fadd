#include "profile/code.h"

#include "profile/folding.h"
#include "support/numbers.h"

namespace gridlock::profile {
namespace {

using Kind = abi::Site::Kind;

// What the lanes of an atomic need to become one update.
constexpr uint32_t kFirstWithShuffles = 30;
constexpr uint32_t kFirstToCountLanes = 80;

constexpr double kMostPredicatedIssues = 8;
constexpr double kMostUnrolledIssues = 64;
constexpr double kMostWaitingIssues = 80;

std::vector<Opcode> opcodes_of(const abi::KernelInfo& info) {
  std::vector<Opcode> opcodes;
  opcodes.reserve(info.listing.size());
  for (const abi::Statement& statement : info.listing) opcodes.emplace_back(statement.opcode);
  return opcodes;
}

bool last_operand_is(const abi::Statement& statement, int64_t value) {
  return !statement.operands.empty() && statement.operands.back().kind == abi::ListedOperand::Kind::kConstant &&
         statement.operands.back().value == value;
}

// Could a loop that only waits hold this site?
bool only_looks(const abi::Site& site, const abi::Statement& statement) {
  if (site.kind == Kind::kAtomic) {
    return site.access.atomic == abi::Atomic::kCompareAndSwap || site.access.atomic == abi::Atomic::kExchange ||
           last_operand_is(statement, 0);
  }
  if (site.kind == Kind::kService) return site.observes() || site.effect == abi::Effect::kSleep;
  return site.kind != Kind::kStore || site.access.space != abi::Space::kGlobal;
}

}  // namespace

Code::Code(const abi::KernelInfo& kernel, const Hardware& hardware)
    : info(kernel), opcodes(opcodes_of(kernel)), roles(kernel.sites.size()), registers(kernel.listing, opcodes) {
  for (uint32_t index = 0; index < info.listing.size(); ++index) {
    operations.push_back(translate(info.listing[index], opcodes[index], hardware));
    operations.back().statement = index;
  }
  find_segments();
  find_roles(hardware);
  fold_instructions(*this, hardware);
  widen_shared_accesses(*this);
  for (Segment& segment : segments) choose_control_flow(segment);
  find_waiting_loops();
}

void Code::find_segments() {
  for (uint32_t index = 0; index < info.listing.size(); ++index) {
    if (index == 0 || info.listing[index].begins_segment) segments.push_back({.first = index});
    segments.back().end = index + 1;
    segment_of.push_back(segments.size() - 1);
  }
  for (const abi::Site& site : info.sites) {
    if (site.kind == Kind::kMark) segments[segment_of[site.statement]].loop = site.loop;
  }
}

void Code::find_roles(const Hardware& hardware) {
  for (size_t number = 0; number < roles.size(); ++number) {
    const abi::Site& site = info.sites[number];
    const Opcode& opcode = opcodes[site.statement];
    const abi::Statement& statement = info.listing[site.statement];
    if (site.bytes() == 0 || site.access.space == abi::Space::kParam || !operations[site.statement].has_requests())
      continue;
    AccessRole& role = roles[number];
    role = {.bytes = site.bytes(), .is_constant = opcode.has("const"), .is_matrix = opcode.is("ldmatrix")};
    if (role.is_matrix) role.lanes = low_bits(8 * statement.results.size());
    if (site.kind != Kind::kAtomic) continue;
    role.is_float_update = site.access.atomic >= abi::Atomic::kFloatAdd;
    const bool is_count = site.access.space == abi::Space::kShared && site.access.atomic == abi::Atomic::kAdd &&
                          last_operand_is(statement, 1);
    const bool has_one_address =
        site.access.atomic <= abi::Atomic::kXor && !registers.varies(statement.operands.front());
    role.is_combined = (is_count && hardware.generation >= kFirstToCountLanes) ||
                       (has_one_address && hardware.generation >= kFirstWithShuffles);
  }
}

void Code::choose_control_flow(Segment& segment) {
  bool is_simple = true;
  for (uint32_t index = segment.first; index < segment.end; ++index) {
    const Operation& operation = operations[index];
    segment.issues += operation.issues;
    is_simple &= operation.action <= Action::kCompute || operation.action == Action::kLoad ||
                 operation.action == Action::kStore || operation.action == Action::kCopy;
  }
  if (segment.first == 0) return;
  const abi::Statement& first = info.listing[segment.first];
  const bool follows_branch = opcodes[segment.first - 1].is("bra") && !info.listing[segment.first - 1].guard.empty();
  segment.is_predicated = is_simple && follows_branch && !first.has_label && segment.issues <= kMostPredicatedIssues &&
                          segment.loop == segments[segment_of[segment.first - 1]].loop;
  segment.is_unrolled = segment.loop != abi::kNoLoop && first.has_label && !first.forbids_unrolling &&
                        segment.issues <= kMostUnrolledIssues && mark_loop_control(*this, segment);
}

void Code::find_waiting_loops() {
  for (uint32_t loop = 0; loop < info.loops.size(); ++loop) {
    if (!info.loops[loop].polls) continue;
    bool waits = true;
    bool watches_memory = false;
    double issues = 0;
    for (const abi::Site& site : info.sites) {
      if (!info.encloses(loop, site.loop)) continue;
      waits &= only_looks(site, info.listing[site.statement]);
      watches_memory |= site.observes() && site.effect != abi::Effect::kClock;
      if (site.kind == Kind::kMark) issues += segments[segment_of[site.statement]].issues;
    }
    passes_time |= !watches_memory;
    if (!waits || issues > kMostWaitingIssues) continue;
    for (Segment& segment : segments) segment.waits |= info.encloses(loop, segment.loop);
  }
  passes_time |= std::ranges::any_of(info.sites, [](const abi::Site& site) {
    return site.effect == abi::Effect::kSleep && site.loop == abi::kNoLoop;
  });
}

bool Code::outlives_segment(uint32_t number) const {
  const Registers::Facts& facts = registers[number];
  return facts.writers.size() > 1 || std::ranges::any_of(facts.readers, [&](uint32_t reader) {
           return reader <= facts.writers[0] || segment_of[reader] != segment_of[facts.writers[0]];
         });
}

}  // namespace gridlock::profile
