#include "differential/generator.h"

#include <utility>

#include "differential/collectives.h"

namespace gridlock::differential {
namespace {

constexpr unsigned kDeepest = 3;

// What is known, where a statement stands, about the threads that run it.
struct Scope {
  unsigned depth = 0;
  bool whole_block = false;
  std::optional<Value> mask;   // the lanes that run it, and perhaps some that have exited
  std::vector<Label> escapes;  // for break and continue, as far out as no mask depends on who comes
  bool in_loop = false;

  [[nodiscard]] Scope inner() const {
    Scope scope = *this;
    ++scope.depth;
    return scope;
  }
  [[nodiscard]] Scope with_mask(const Value& lanes) const { return {depth + 1, false, lanes, {}, in_loop}; }
  [[nodiscard]] Scope divergent() const { return {depth + 1, false, {}, escapes, in_loop}; }
};

Program random_launch(Random& random) {
  Program program;
  program.grid = random.one_of<Dim3>({{1}, {2}, {3}, {2, 2}, {1, 2, 2}});
  program.block = random.one_of<Dim3>({{32},
                                       {64},
                                       {128},
                                       {96},
                                       {16, 4},
                                       {16, 3},
                                       {8, 8},
                                       {8, 3, 3},
                                       {32, 2},
                                       {64, 2},
                                       {16, 16},
                                       {16, 2, 2},
                                       {4, 4, 4},
                                       {48, 2},
                                       {24, 5},
                                       {40, 2, 2},
                                       {1, 40},
                                       {random.between(1, 100)},
                                       {random.between(1, 100)},
                                       {random.between(1, 20), random.between(1, 6)},
                                       {random.between(1, 7), random.between(1, 5), random.between(1, 4)}});
  program.numbers = {random.below(8), random.below(100), -random.below(40),
                     random.one_of<uint32_t>({0x7fffffec, 0x80000000, 0xffffffff, 0x3ffffff8, 32, 1})};
  return program;
}

class Generator {
 public:
  Generator(Generated& made, Random& random, const std::set<StatementId>& left_out)
      : made_(made),
        random_(random),
        left_out_(left_out),
        code_(made.program),
        values_(code_, random, made.program),
        accesses_(code_, random, values_, made.program),
        collectives_(code_, random, values_, accesses_, made.program.block.volume()) {}

  void kernel() {
    statements({.whole_block = true, .mask = constant(~0U)}, random_.between(3, 9));
    for (const auto* pool : {&values_.variables, &values_.wide_variables, &values_.predicates}) {
      for (const Value& variable : *pool) {
        if (random_.percent(60)) values_.use(variable);
      }
    }
    accesses_.store_result();
    code_.exit();
  }

 private:
  // Each statement draws from a generator of its own, seeded with its id.
  void statements(const Scope& scope, unsigned count) {
    for (; count > 0; --count) {
      const StatementId id = random_.bits();
      if (left_out_.contains(id)) continue;
      made_.statements.push_back(id);
      const Random outer = std::exchange(random_, Random(id));
      statement(scope);
      random_ = outer;
    }
  }

  void body(const Scope& scope) { statements(scope, random_.between(1, 3)); }

  void statement(const Scope& scope) {
    if (scope.depth < kDeepest && random_.percent(45 - 8 * scope.depth)) {
      const auto compound = random_.one_of({&Generator::branch, &Generator::branch, &Generator::branch,
                                            &Generator::loop, &Generator::loop, &Generator::loop, &Generator::tangle});
      return (this->*compound)(scope);
    }
    if (!scope.in_loop && random_.percent(4)) return long_loop(scope);
    if (!scope.escapes.empty() && random_.percent(20)) return escape(scope);
    if (scope.whole_block && random_.percent(20)) return collectives_.in_block();
    if (scope.whole_block && random_.percent(10)) return values_.assign_uniform_variable();
    if (scope.mask && random_.percent(20)) return collectives_.in_warp(*scope.mask);
    if (random_.percent(5)) return early_exit();
    plain_statement();
  }

  void plain_statement() {
    if (random_.percent(40)) return values_.assign_variable();
    if (random_.percent(15)) return values_.use(values_.any(random_.one_of({1, 32, 32, 64})));
    if (random_.percent(10)) return accesses_.count();
    if (random_.percent(10)) return accesses_.access_either_cell();
    if (random_.percent(15)) return accesses_.load_input_by_wide_index();
    random_.percent(50) ? accesses_.load_input() : accesses_.access_own_cell();
  }

  void branch(const Scope& scope) {
    const bool uniform = scope.whole_block && random_.percent(30);
    const Value condition = uniform ? values_.uniform_condition() : values_.condition();
    Scope taken = uniform ? scope.inner() : scope.divergent();
    Scope other = taken;
    if (!uniform && scope.mask && random_.percent(60)) {
      taken = scope.with_mask(collectives_.ballot(condition, *scope.mask));
      other = scope.with_mask(code_.compute("xor.b32", {*scope.mask, *taken.mask}));
    }
    const Label otherwise = code_.new_label();
    const Label after = code_.new_label();
    code_.jump(otherwise, {condition, true});
    body(taken);
    code_.jump(after);
    code_.place(otherwise);
    if (random_.percent(50)) body(other);
    code_.place(after);
  }

  void loop(const Scope& scope) {
    const bool uniform = scope.whole_block && random_.percent(45);
    const Value bound = uniform ? values_.uniform() : random_.percent(20) ? accesses_.poll_input() : values_.any();
    const Value trips = code_.compute("rem.u32", {bound, constant(random_.between(3, 6))});
    const std::function<void()> walk = random_.percent(35) ? accesses_.walk_input() : nullptr;
    counted_loop(scope, trips, uniform, [&](const Scope& inner) {
      if (walk) walk();
      body(inner);
    });
  }

  // Long enough that a warp runs out of its turn inside it.
  void long_loop(const Scope& scope) {
    const bool uniform = scope.whole_block && random_.percent(40);
    const Value extra = code_.compute("and.b32", {uniform ? values_.uniform() : values_.any(), constant(63)});
    const Value trips = code_.compute(
        "mad.lo.s32", {extra, constant(random_.one_of({1, 40})), constant(random_.one_of({300, 1100, 5000}))});
    counted_loop(scope, trips, uniform, [&](Scope inner) {
      inner.depth = kDeepest;
      inner.whole_block = false;
      if (random_.percent(70)) inner.mask.reset();
      values_.use(accesses_.poll_input());
      body(inner);
    });
  }

  void counted_loop(const Scope& scope, const Value& trips, bool uniform, const std::function<void(Scope)>& fill) {
    const Label top = code_.new_label();
    const Label next = code_.new_label();
    const Label after = code_.new_label();
    Scope inner = uniform ? scope.inner() : scope.divergent();
    const bool keeps_mask = !uniform && scope.mask && random_.percent(50);
    if (keeps_mask) inner = scope.with_mask(code_.copy_of(*scope.mask));
    if (!inner.mask) inner.escapes.insert(inner.escapes.end(), {next, after});
    inner.in_loop = true;

    const Value counter = code_.copy_of(constant(0));
    const auto goes_on = [&] {
      Value more = code_.compute(random_.one_of({"setp.lt.u32", "setp.lt.s32"}), {counter, trips});
      if (keeps_mask) code_.assign(*inner.mask, "mov.b32", {collectives_.ballot(more, *inner.mask)});
      return more;
    };
    const bool tested_at_top = random_.percent(50);
    code_.place(top);
    if (tested_at_top) code_.jump(after, {goes_on(), true});
    if (uniform) values_.uniforms.push_back(counter);
    if (random_.percent(60)) code_.assign(random_.one_of(values_.variables), "add.s32", {counter, values_.any()});
    fill(inner);
    if (uniform) values_.uniforms.pop_back();
    code_.place(next);
    code_.assign(counter, "add.s32", {counter, constant(1)});
    code_.jump(top, tested_at_top ? Guard{} : Guard{goes_on()});
    code_.place(after);
    if (random_.percent(40)) values_.use(counter);
  }

  // Blocks that jump to each other at random until their fuel is spent: loops with several entries.
  void tangle(const Scope& scope) {
    std::vector<Label> labels(random_.between(2, 4));
    for (Label& label : labels) label = code_.new_label();
    const Label after = code_.new_label();
    Scope inner = scope.divergent();
    inner.in_loop = true;
    inner.depth = std::max(inner.depth, kDeepest - 1);
    inner.escapes.push_back(after);
    const Value fuel = code_.copy_of(constant(random_.between(2, 7)));
    code_.jump(labels[random_.between(1, labels.size() - 1)], {values_.condition()});
    for (const Label& label : labels) {
      code_.place(label);
      code_.assign(fuel, "sub.s32", {fuel, constant(1)});
      code_.jump(after, {code_.compute("setp.lt.s32", {fuel, constant(0)})});
      values_.use(fuel);
      statements(inner, 1);
      code_.jump(random_.one_of(labels), {values_.condition(), random_.percent(50)});
    }
    code_.place(after);
  }

  void escape(const Scope& scope) {
    code_.jump(random_.one_of(scope.escapes), {values_.condition(), random_.percent(50)});
  }

  void early_exit() {
    const Value leaves = code_.compute("and.pred", {values_.condition(), values_.condition()});
    if (random_.percent(30)) return code_.exit({leaves});
    const Label after = code_.new_label();
    code_.jump(after, {leaves, true});
    accesses_.store_result();
    code_.exit();
    code_.place(after);
  }

  Generated& made_;
  Random& random_;
  const std::set<StatementId>& left_out_;
  Assembler code_;
  Expressions values_;
  Accesses accesses_;
  Collectives collectives_;
};

}  // namespace

Generated generate(uint64_t seed, const std::set<StatementId>& left_out) {
  Random random(seed);
  Generated made{.program = random_launch(random)};
  Generator(made, random, left_out).kernel();
  return made;
}

}  // namespace gridlock::differential
