#include "codegen/accesses.h"

#include <numeric>

#include "codegen/access_checks.h"
#include "codegen/arithmetic.h"
#include "codegen/local_memory.h"
#include "codegen/transfers.h"

namespace gridlock::codegen {
namespace {

using abi::Space;
using ir::Op;
using ir::ValueId;

class AccessEmitter {
 public:
  AccessEmitter(Emitter& emitter, Values& values, const analysis::Plan& plan, const Run& run, abi::Site& site)
      : e_(emitter),
        values_(values),
        plan_(plan),
        run_(run),
        access_(*run.leader),
        site_(site),
        address_(access_.operands[0]),
        data_(accessed_values(access_)),
        elements_{values.type(data_[0]), site.elements, site.element_bytes},
        bytes_(site.bytes()),
        checks_(emitter, values, plan, run, site) {}

  void emit(bool by_engine) {
    const std::vector<Parts> results = by_engine || !has_short_cut() ? through_engine() : with_short_cut();
    size_t index = 0;
    for (const Run::Member& member : run_.members) {
      for (const ValueId result : member.access->results) values_.define(result, results[index++]);
    }
  }

 private:
  [[nodiscard]] Space space() const { return access_.access.space; }

  // Only global memory is shared between CPU threads, and needs the engine's atomics and fences.
  [[nodiscard]] bool has_short_cut() const {
    if (access_.op == Op::kAtomic) return space() == Space::kShared && site_.elements == 1 && plain_update();
    if (abi::has_wide_addresses(space())) return access_.access.order == abi::Order::kWeak;
    if (space() == Space::kLocal) return site_.element_bytes >= abi::kLocalWord || bytes_ <= abi::kLocalWord;
    return space() == Space::kShared || access_.op == Op::kLoad;
  }

  // The operation that an atomic access applies, if the IR has it.
  [[nodiscard]] std::optional<Op> plain_update() const {
    constexpr Op kUpdates[] = {Op::kAdd,         Op::kMinSigned, Op::kMinUnsigned, Op::kMaxSigned,
                               Op::kMaxUnsigned, Op::kAnd,       Op::kOr,          Op::kXor};
    const auto index = static_cast<size_t>(access_.access.atomic);
    return index < std::size(kUpdates) ? std::optional(kUpdates[index]) : std::nullopt;
  }

  std::vector<Parts> through_engine() {
    std::vector<Parts> results;
    for (const Run::Member& member : run_.members) {
      Value* address = values_.vector(address_);
      if (member.offset != 0) address = e_.CreateAdd(address, Emitter::number(address, member.offset));
      std::ranges::move(values_.ask_engine(*member.access, address), std::back_inserter(results));
    }
    return results;
  }

  std::vector<Parts> short_cut() {
    if (access_.op == Op::kAtomic) return update_shared();
    if (space() == Space::kLocal) return in_local_memory();
    return checks_.follows_pattern() ? by_pattern() : by_lane();
  }

  std::vector<Parts> with_short_cut() {
    std::vector<Parts> results;
    values_.aside([&] { results = short_cut(); });
    if (checks_.doubtful() == nullptr) return results;

    BasicBlock* quick = e_.GetInsertBlock();
    e_.SetInsertPoint(checks_.doubtful());
    std::vector<Parts> judged;
    values_.aside([&] { judged = through_engine(); });
    return join_paths(e_, quick, results, judged);
  }

  // Comes between the last check and the access.
  void tell_observers() {
    if (!e_.observed || space() == Space::kParam) return;
    const size_t rows = access_.op == Op::kStore ? access_.operands.size() : 1;
    for (size_t row = 0; row < rows; ++row) e_.store_row(e_.context_row(row), values_.vector(access_.operands[row]));
    e_.tell_observers(plan_.sites.of(access_));
  }

  Parts stored_vectors(const ir::Instruction& store) {
    Parts vectors;
    for (const ValueId value : accessed_values(store)) vectors.push_back(values_.vector(value));
    return vectors;
  }

  // Calls `load` or `store` for each stretch of members that follow each other in memory and are at most `widest`
  // bytes long, with its offset. Returns the results in program order.
  std::vector<Parts> move_stretches(int64_t widest, llvm::function_ref<Parts(int64_t, Elements)> load,
                                    llvm::function_ref<void(int64_t, Elements, const Parts&)> store) {
    std::vector<size_t> order(run_.members.size());
    std::iota(order.begin(), order.end(), 0);
    const auto offset = [&](size_t member) { return run_.members[member].offset; };
    std::ranges::sort(order, {}, offset);
    std::vector<Parts> results(access_.results.size() * order.size());
    for (size_t first = 0, end = 0; first < order.size(); first = end) {
      const auto fits = [&](int64_t at) {
        return offset(order[end]) == offset(order[first]) + at && at + bytes_ <= widest;
      };
      for (++end; end < order.size() && fits((end - first) * bytes_);) ++end;
      const Elements stretch{elements_.type, static_cast<unsigned>(elements_.count * (end - first)), elements_.stride};
      if (access_.op == Op::kStore) {
        Parts vectors;
        for (size_t at = first; at < end; ++at) vectors.append(stored_vectors(*run_.members[order[at]].access));
        store(offset(order[first]), stretch, vectors);
        continue;
      }
      const Parts vectors = load(offset(order[first]), stretch);
      for (size_t index = 0; index < vectors.size(); ++index) {
        results[order[first + index / elements_.count] * elements_.count + index % elements_.count] = {vectors[index]};
      }
    }
    return results;
  }

  static std::vector<Parts> as_results(const Parts& vectors) {
    std::vector<Parts> results;
    for (Value* vector : vectors) results.push_back({vector});
    return results;
  }

  std::vector<Parts> by_pattern() {
    const Pattern pattern = checks_.checked_pattern();
    tell_observers();
    const bool scalars =
        access_.op == Op::kStore ? values_.shape(address_).is_uniform() : values_.shape(data_[0]).is_affine();
    if (scalars) return move_scalars(pattern);
    return move_stretches(
        pattern.spacing(),
        [&](int64_t offset, Elements stretch) { return load_pattern(e_, pattern.moved(e_, offset), stretch); },
        [&](int64_t offset, Elements stretch, const Parts& vectors) {
          store_pattern(e_, pattern.moved(e_, offset), stretch, vectors);
        });
  }

  std::vector<Parts> move_scalars(const Pattern& pattern) {
    std::vector<Parts> results;
    for (const auto& [access, start] : run_.members) {
      int64_t offset = start;
      for (const ValueId value : accessed_values(*access)) {
        const auto pointer = [&](unsigned lane) { return e_.at(pattern.pointer(e_, lane), offset); };
        if (access->op == Op::kStore) {
          e_.CreateStore(values_.scalar(value), pointer(0));
        } else {
          Parts& bases = results.emplace_back();
          for (unsigned first = 0; first < kWarpSize; first += values_.shape(value).group) {
            bases.push_back(e_.CreateAlignedLoad(elements_.type, pointer(first), llvm::Align(1)));
          }
        }
        offset += site_.element_bytes;
      }
    }
    return results;
  }

  std::vector<Parts> by_lane() {
    if (access_.op == Op::kLoad && values_.shape(data_[0]).is_affine()) return through_engine();
    Scattered lanes = checks_.checked_lanes();
    lanes.often_in_rows = values_.shape(address_).kind == analysis::Shape::Kind::kVarying;
    tell_observers();
    return move_stretches(
        AccessChecks::kWidestSpan,
        [&](int64_t offset, Elements stretch) { return gather(e_, lanes.moved(e_, offset), stretch); },
        [&](int64_t offset, Elements stretch, const Parts& vectors) {
          scatter(e_, lanes.moved(e_, offset), stretch, vectors);
        });
  }

  std::vector<Parts> update_shared() {
    const Scattered lanes = checks_.checked_lanes();
    tell_observers();
    return {{e_.map_lanes({lanes.indices, values_.vector(access_.operands[1])}, elements_.type, [&](auto lane) {
      Value* pointer = e_.CreatePtrAdd(lanes.base, lane[0]);
      Value* old = e_.CreateLoad(elements_.type, pointer);
      e_.CreateStore(emit_arithmetic(e_, {.op = *plain_update()}, {old, lane[1]}, elements_.type), pointer);
      return old;
    })}};
  }

  std::vector<Parts> in_local_memory() {
    checks_.check_local();
    tell_observers();
    const bool uniform = values_.shape(address_).is_uniform();
    LocalMemory memory(e_, plan_.kernel.local_bytes, uniform ? values_.lane(address_, 0) : values_.vector(address_));
    if (access_.op == Op::kLoad) return as_results(memory.load(elements_));
    memory.store(stored_vectors(access_));
    return {};
  }

  Emitter& e_;
  Values& values_;
  const analysis::Plan& plan_;
  const Run& run_;
  const ir::Instruction& access_;  // its leader
  abi::Site& site_;
  ValueId address_;
  std::span<const ValueId> data_;
  Elements elements_;
  uint32_t bytes_;  // of one lane
  AccessChecks checks_;
};

}  // namespace

bool can_join_a_run(const ir::Instruction& access) {
  return access.access.space != Space::kLocal && access.access.space != Space::kParam;
}

void emit_accesses(Emitter& emitter, Values& values, const analysis::Plan& plan, const Run& run, abi::Site& site,
                   bool by_engine) {
  AccessEmitter(emitter, values, plan, run, site).emit(by_engine);
}

}  // namespace gridlock::codegen
