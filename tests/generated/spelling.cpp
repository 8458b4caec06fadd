#include "generated/spelling.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "generated/random.h"

namespace gridlock::generated {
namespace {

// A step finds its word's address in %at and its operand in %want. An attempt sets %done.
constexpr std::string_view kRegisters = R"(  .reg .pred %p, %done;
  .reg .b32 %r, %thread, %block, %blocks, %warp, %role, %want, %seen, %ticket, %tally, %spins, %tries, %pause;
  .reg .b64 %d, %words, %table, %shared, %at, %start, %now;
  mov.u32 %thread, %tid.x;
  mov.u32 %block, %ctaid.x;
)";

class Speller {
 public:
  explicit Speller(const Program& program) : program_(program) {}

  Spelled kernel() {
    opening();
    for (const Step& step : program_.steps) guarded(step);
    line("red.global.add.u32 [%words+{}], %tally", 4 * kTallyWord);
    return {fmt::format(".version 7.0\n.target sm_75\n.address_size 64\n.extern .shared .align 4 .b8 pool[];\n{}"
                        ".visible .entry run(.param .u64 words, .param .u64 table) {{\n{}{}  ret;\n}}\n",
                        functions_, kRegisters, text_),
            table_};
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += "  " + fmt::format(format, std::forward<Arguments>(arguments)...) + ";\n";
  }
  std::string new_label() { return fmt::format("L{}", labels_++); }
  void place(const std::string& label) { text_ += label + ":\n"; }

  void opening() {
    line("ld.param.u64 %words, [words]; cvta.to.global.u64 %words, %words");
    line("ld.param.u64 %table, [table]; cvta.to.global.u64 %table, %table");
    line("mov.u64 %shared, pool; mov.u32 %blocks, %nctaid.x; mov.u32 %tally, 0");
    line("shr.u32 %warp, %thread, 5; and.b32 %r, %thread, 31");
    line("setp.eq.u32 %p, %r, {}; selp.u32 %role, 1, 2, %p", program_.second_lane);
    line("setp.eq.u32 %p, %r, {}; selp.u32 %role, 0, %role, %p", program_.first_lane);
    line("mad.lo.u32 %role, %warp, {}, %role", kParts);
    if (program_.shared_words == 0) return;
    line("setp.eq.u32 %p, %thread, 0");
    for (unsigned word = 0; word < program_.shared_words; ++word) line("@%p st.shared.u32 [%shared+{}], 0", 4 * word);
    line("bar.sync 0");
  }

  void fetch(std::string_view target, const Number& number) {
    if (number.by_block.empty()) return line("mov.u32 {}, {}", target, number.fixed);
    line("mad.lo.u32 %r, %blocks, {}, %block; mad.wide.u32 %d, %r, 4, %table; ld.global.u32 {}, [%d]",
         table_.size() / program_.blocks, target);
    table_.insert(table_.end(), number.by_block.begin(), number.by_block.end());
  }

  void skip_unless_among(Roles roles, const std::string& after) {
    if (roles == program_.everyone()) return;
    const unsigned warp = std::countr_zero(roles) / kParts;
    if (roles != 0 && roles == whole_warp(warp)) {
      line("setp.ne.u32 %p, %warp, {}", warp);
    } else if (roles != 0 && roles == role_of(warp, Part::kFirst)) {
      line("setp.ne.u32 %p, %thread, {}", 32 * warp + program_.first_lane);
    } else {
      line("shr.u32 %r, {}, %role; and.b32 %r, %r, 1; setp.eq.u32 %p, %r, 0", roles);
    }
    line("@%p bra {}", after);
  }

  void guarded(const Step& step) {
    random_ = Random(step.spelling);
    const std::string after = new_label();
    skip_unless_among(step.roles, after);
    if (!step.enabled.by_block.empty()) {
      fetch("%r", step.enabled);
      line("setp.eq.u32 %p, %r, 0; @%p bra {}", after);
    }
    step.action >= Action::kBlockBarrier ? barrier(step) : access(step);
    line("add.u32 %tally, %tally, 1");
    place(after);
  }

  void barrier(const Step& step) {
    const char* name = program_.ragged || random_.percent(30) ? "barrier" : "bar";
    if (step.action == Action::kBlockBarrier) return line("{}.sync 0", name);
    if (step.action == Action::kWarpBarrier) return line("bar.warp.sync -1");
    if (step.action == Action::kPairBarrier) {
      return line("bar.warp.sync {}", 1U << program_.first_lane | 1U << program_.second_lane);
    }
    line("{}.{} {}, {}", name, step.action == Action::kNamedSync ? "sync" : "arrive", step.word.fixed,
         32 * step.operand.fixed);
  }

  void access(const Step& step) {
    fetch("%want", step.operand);
    fetch("%r", step.word);
    line("mad.wide.u32 %at, %r, 4, {}", step.in_shared ? "%shared" : "%words");
    space_ = step.in_shared ? ".shared" : ".global";
    if (random_.percent(25)) line("cvta{}.u64 %at, %at", std::exchange(space_, ""));
    switch (step.action) {
      case Action::kStore:
        return store();
      case Action::kAdd:
        return line("membar.gl; red{}.add.u32 [%at], 1", space_);
      case Action::kIncrement:
        return increment();
      case Action::kLockedAdd:
        return locked_add(step);
      case Action::kTakeTicket:
        return line("atom{}.add.u32 %ticket, [%at], 1", space_);
      case Action::kTry:
        return bounded_loop(step);
      case Action::kWaitForTicket:
        line("mov.u32 %want, %ticket");
        [[fallthrough]];
      default:
        wait(step);
    }
  }

  void store() {
    if (random_.percent(30)) return line("membar.gl; atom{}.exch.b32 %r, [%at], %want", space_);
    line("{}{}.u32 [%at], %want", random_.one_of({"membar.gl; st.volatile", "st.release.gpu"}), space_);
  }

  void increment() { line("ld{0}.u32 %r, [%at]; add.u32 %r, %r, 1; st{0}.u32 [%at], %r", space_); }

  void locked_add(Step step) {
    step.action = Action::kLock;
    line("add.u64 %at, %at, 4");
    wait(step);
    line("sub.u64 %at, %at, 4");
    increment();
    line("add.u64 %at, %at, 4; mov.u32 %want, 0");
    store();
  }

  void wait(const Step& step) {
    random_.percent(20) ? call([&] { loop(step); }) : loop(step);
    line("membar.gl");
  }

  // Moves the code into a function of its own.
  void call(const auto& body) {
    const std::string name = "f" + new_label();
    const std::string caller = std::exchange(text_, "");
    line("ld.param.u64 %at, [at]; ld.param.u32 %want, [want]; ld.param.u64 %words, [words]");
    body();
    line("selp.u32 %r, 1, 0, %done; st.param.u32 [done], %r; ret");
    functions_ +=
        fmt::format(".func (.param .u32 done) {}(.param .u64 at, .param .u32 want, .param .u64 words) {{\n{}{}}}\n",
                    name, kRegisters, text_);
    text_ = caller + "  {\n";
    line(".param .u64 a; .param .u32 b; .param .u64 c; .param .u32 result");
    line("st.param.u64 [a], %at; st.param.u32 [b], %want; st.param.u64 [c], %words");
    line("call (result), {}, (a, b, c); ld.param.u32 %r, [result]; setp.ne.u32 %done, %r, 0", name);
    text_ += "  }\n";
  }

  void poll() {
    if (random_.percent(70)) {
      return line("ld{}{}.u32 %seen, [%at]", random_.one_of({".volatile", ".acquire.gpu", ".relaxed.sys"}), space_);
    }
    line("atom{}{}", space_,
         random_.one_of({".add.u32 %seen, [%at], 0", ".or.b32 %seen, [%at], 0", ".cas.b32 %seen, [%at], -1, -1"}));
  }

  void try_lock() {
    const std::string busy = new_label();
    if (random_.percent(25)) {
      poll();
      line("setp.eq.u32 %done, %seen, 0; @!%done bra {}", busy);
    }
    line("atom{}{}", space_, random_.one_of({".cas.b32 %seen, [%at], 0, 1", ".exch.b32 %seen, [%at], 1"}));
    line("setp.eq.u32 %done, %seen, 0");
    place(busy);
  }

  void compare(const Step& step) {
    poll();
    const bool exactly = step.action == Action::kWaitEqual || step.action == Action::kWaitForTicket;
    line("setp.{}.u32 %done, %seen, %want", exactly ? "eq" : "ge");
  }

  void compare_as_group(const Step& step) {
    const std::string after = new_label();
    const bool one_polls = random_.percent(60);
    if (one_polls) {
      line("and.b32 %r, %thread, {}; setp.ne.u32 %p, %r, 0", step.group == Group::kWarp ? 31 : 1023);
      line("setp.ne.u32 %done, 0, 0; @%p bra {}", after);
    }
    compare(step);
    place(after);
    if (step.group == Group::kBlock) return line("bar.red.{}.pred %done, 0, %done", one_polls ? "or" : "and");
    if (one_polls && random_.percent(50)) {
      return line("selp.u32 %r, 1, 0, %done; shfl.sync.idx.b32 %r, %r, 0, 31, -1; setp.ne.u32 %done, %r, 0");
    }
    line("vote.sync.{}.pred %done, %done, -1", one_polls ? "any" : "all");
  }

  void attempt(const Step& step) {
    const auto body = [&] {
      if (step.action == Action::kLock) return try_lock();
      step.group == Group::kThread ? compare(step) : compare_as_group(step);
    };
    random_.percent(10) ? call(body) : body();
  }

  // What a loop does between attempts. None of it decides whether the loop ends.
  void pause() {
    line("add.u32 %spins, %spins, 1");
    switch (random_.below(10)) {
      case 0:
        return line("nanosleep.u32 100");
      case 1:
        return line("nanosleep.u32 %pause; shl.b32 %pause, %pause, 1; min.u32 %pause, %pause, 4096");
      case 2:
        return line("setp.gt.u32 %p, %spins, 16; @%p nanosleep.u32 %spins");
      case 3:
        return line(
            "mov.u64 %now, %globaltimer; sub.u64 %now, %now, %start; min.u64 %now, %now, 1000000; cvt.u32.u64 %r, "
            "%now; nanosleep.u32 %r");
      case 4:
        return scribble();
      case 5:
        return delay();
      default:
        return;
    }
  }

  void scribble() { line("st.volatile.global.u32 [%words+{}], %spins", 4 * program_.global_words); }

  void delay() {
    const std::string top = new_label();
    line("mov.u32 %r, 0");
    place(top);
    line("membar.cta; add.u32 %r, %r, 1; setp.lt.u32 %p, %r, %pause; @%p bra {}", top);
  }

  void loop(const Step& step) {
    const std::string top = new_label();
    const std::string after = new_label();
    line("mov.u32 %spins, 0; mov.u32 %pause, 8; mov.u64 %start, %globaltimer");
    (this->*random_.one_of({&Speller::tested_at_top, &Speller::tested_at_bottom, &Speller::peeled,
                            &Speller::with_two_entries, &Speller::in_bursts}))(step, top, after);
    place(after);
    if (random_.percent(30)) scribble();
  }

  void tested_at_top(const Step& step, const std::string& top, const std::string& after) {
    place(top);
    attempt(step);
    line("@%done bra {}", after);
    pause();
    line("bra {}", top);
  }

  void tested_at_bottom(const Step& step, const std::string& top, const std::string& /*after*/) {
    place(top);
    pause();
    attempt(step);
    line("@!%done bra {}", top);
  }

  void peeled(const Step& step, const std::string& top, const std::string& after) {
    attempt(step);
    line("@%done bra {}", after);
    tested_at_bottom(step, top, after);
  }

  void with_two_entries(const Step& step, const std::string& top, const std::string& after) {
    const std::string middle = new_label();
    line("and.b32 %r, {}, 1; setp.eq.u32 %p, %r, 0; @%p bra {}", step.group == Group::kThread ? "%thread" : "%block",
         middle);
    place(top);
    attempt(step);
    line("@%done bra {}", after);
    place(middle);
    pause();
    attempt(step);
    line("@!%done bra {}", top);
  }

  void in_bursts(const Step& step, const std::string& top, const std::string& after) {
    place(top);
    tries(step, random_.one_of({2, 5, 16}), after);
    pause();
    line("bra {}", top);
  }

  void tries(const Step& step, unsigned count, const std::string& on_success) {
    const std::string top = new_label();
    line("mov.u32 %tries, 0");
    place(top);
    attempt(step);
    line("@%done bra {}", on_success);
    line("add.u32 %tries, %tries, 1; setp.lt.u32 %p, %tries, {}; @%p bra {}", count, top);
  }

  void until_deadline(const Step& step, const std::string& on_success) {
    const std::string top = new_label();
    const char* clock = random_.one_of({"%clock64", "%globaltimer"});
    line("mov.u64 %start, {}", clock);
    place(top);
    attempt(step);
    line("@%done bra {}", on_success);
    line("mov.u64 %now, {}; sub.u64 %now, %now, %start; setp.lt.u64 %p, %now, {}; @%p bra {}", clock,
         random_.one_of({1000ULL, 1000000ULL, 60000000000ULL}), top);
  }

  void bounded_loop(const Step& step) {
    const std::string after = new_label();
    random_.percent(50) ? tries(step, random_.one_of({3, 100, 3000}), after) : until_deadline(step, after);
    place(after);
  }

  const Program& program_;
  Random random_{0};
  std::string_view space_;  // of %at
  std::string functions_;
  std::string text_;
  std::vector<uint32_t> table_;
  unsigned labels_ = 0;
};

}  // namespace

Spelled spell(const Program& program) { return Speller(program).kernel(); }

}  // namespace gridlock::generated
