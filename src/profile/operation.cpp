// The counts and latencies are those of ptxas 13.0's code on an H100.
#include "profile/operation.h"

#include <optional>

namespace gridlock::profile {
namespace {

using enum Pipe;
using Kind = abi::ListedOperand::Kind;

constexpr Cost kFolded{.action = Action::kNothing, .issues = 0};
constexpr double kProductsOfOneMma = 2048;

struct ProductShape {
  double m = 16, n = 8, k = 16;
};

class Translator {
 public:
  Translator(const abi::Statement& statement, const Opcode& opcode, const Hardware& hardware)
      : statement_(statement), op_(opcode), hardware_(hardware) {}

  [[nodiscard]] Cost cost() const {
    for (const auto family : {&Translator::move, &Translator::control, &Translator::memory, &Translator::warp,
                              &Translator::conversion, &Translator::transcendental, &Translator::floating}) {
      if (const std::optional<Cost> found = (this->*family)()) return *found;
    }
    return integer();
  }

  [[nodiscard]] ProductShape shape() const {
    ProductShape shape;
    for (const std::string_view word : op_.words()) {
      const size_t n = word.find('n');
      const size_t k = word.find('k');
      if (!word.starts_with('m') || n >= k || k == std::string_view::npos) continue;
      const auto number = [&](size_t after, size_t end) {
        return whole_number<unsigned>(word.substr(after + 1, end - after - 1)).value_or(16);
      };
      shape = {1.0 * number(0, n), 1.0 * number(n, k), 1.0 * number(k, word.size())};
    }
    return shape;
  }

  // How much longer a product takes than one of halves.
  [[nodiscard]] double factor_weight() const {
    const double density = op_.has("sp", "sp::ordered_metadata") ? 0.5 : 1;
    if (op_.has("f64")) return 10;
    if (op_.has("tf32")) return 2 * density;
    if (op_.has("b1")) return 1.0 / 16;
    return op_.has("s8", "u8", "s4", "u4", "e4m3", "e5m2", "e2m1") ? density / 2 : density;
  }

 private:
  [[nodiscard]] Cost on(Pipe pipe, double count, double latency) const {
    return cost_of(pipe, count, latency, hardware_);
  }
  // Some instructions for `pipe`, among others.
  [[nodiscard]] Cost mixed(Pipe pipe, double count, float issues, double latency) const {
    Cost cost = on(pipe, count, latency);
    cost.issues = issues;
    return cost;
  }
  [[nodiscard]] Cost routine(Pipe pipe, double count, float issues, double latency) const {
    Cost cost = mixed(pipe, count, issues, latency);
    cost.action = Action::kRoutine;
    return cost;
  }
  static Cost acting(Action action, double latency = 0, float issues = 1) {
    return {.action = action, .issues = issues, .latency = static_cast<float>(latency)};
  }
  [[nodiscard]] bool is_constant(size_t operand) const {
    return operand < statement_.operands.size() && statement_.operands[operand].kind == Kind::kConstant;
  }
  [[nodiscard]] bool reads(Kind kind) const {
    return std::ranges::count(statement_.operands, kind, &abi::ListedOperand::kind) > 0;
  }

  [[nodiscard]] std::optional<Cost> move() const {
    if (op_.is("", "cvta", "prefetch", "prefetchu", "createpolicy", "setmaxnreg", "griddepcontrol")) return kFolded;
    if (op_.is("ld", "st") && op_.has("param")) return reads(Kind::kUniform) ? mixed(kAny, 0, 0.8F, 8) : kFolded;
    if (op_.is("ld") && op_.has("const") && !reads(Kind::kRegister)) return mixed(kAny, 0, 0.3F, 4);
    if (!op_.is("mov")) return std::nullopt;
    if (reads(Kind::kVarying) || reads(Kind::kUniform)) return mixed(kAny, 0, 1, 22);
    return statement_.guard.empty() ? kFolded : on(kAny, 1, 4);
  }

  [[nodiscard]] std::optional<Cost> control() const {
    if (op_.is("bra", "brx", "ret", "exit", "trap")) return acting(Action::kBranch, 0, op_.is("bra") ? 2 : 1);
    if (op_.is("call")) return acting(Action::kBranch, 0, 4);
    if (op_.is("membar", "fence")) {
      return acting(Action::kFence, op_.has("gl", "gpu", "sys") ? hardware_.fence_latency : hardware_.shared_latency);
    }
    if (op_.is("mbarrier")) return acting(Action::kSignal, hardware_.shared_latency);
    if (!op_.is("bar", "barrier")) return std::nullopt;
    if (op_.has("warp") || (op_.has("cluster") && op_.has("arrive"))) return acting(Action::kFence);
    if (op_.has("cluster")) return acting(Action::kBarrier, hardware_.cluster_barrier_latency);
    const bool counts_threads = statement_.operands.size() > (op_.has("red") ? 2 : 1);
    return acting(counts_threads ? Action::kSignal : Action::kBarrier, hardware_.barrier_latency);
  }

  [[nodiscard]] std::optional<Cost> memory() const {
    if (op_.has("commit_group")) return acting(Action::kCommit);
    if (op_.has("wait_group", "wait_all")) return acting(Action::kAwaitGroups);
    if (op_.is("cp")) return acting(Action::kCopy);
    if (op_.is("ld", "ldu", "ldmatrix", "suld")) return acting(Action::kLoad);
    if (op_.is("tex", "tld4")) return acting(Action::kLoad, 2 * hardware_.l1_latency);
    if (op_.is("st", "stmatrix", "sust")) return acting(Action::kStore);
    if (op_.is("atom", "red")) return acting(Action::kAtomic);
    if (op_.is("wmma") && !op_.has("mma")) return acting(op_.has("load") ? Action::kLoad : Action::kStore, 0, 4);
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Cost> warp() const {
    if (op_.is("shfl", "movmatrix")) return acting(Action::kShuffle, hardware_.shared_latency + 2);
    if (op_.is("redux", "match")) return on(kSpecial, 1, 43);
    if (op_.is("vote")) return on(kInteger, 1, 12);
    if (!op_.is("mma", "wmma", "wgmma")) return std::nullopt;
    if (op_.has("fence")) return acting(Action::kFence);
    const auto [m, n, k] = shape();
    const double count = m * n * k * factor_weight() / kProductsOfOneMma;
    if (!op_.is("wgmma")) return mixed(kTensor, count, std::max(count, 1.0), 21 + 6.5 * count);
    Cost cost = acting(Action::kWarpgroupProduct, 60, 3);
    cost.pipe = kTensor;
    cost.busy = count / 4 * hardware_.warpgroup_product_cycles;  // four warps share it
    return cost;
  }

  [[nodiscard]] std::optional<Cost> conversion() const {
    if (!op_.is("cvt")) return std::nullopt;
    if (!op_.is_float()) return op_.has("s8", "u8", "s16", "sat") ? mixed(kInteger, 0.5, 0.5F, 4) : kFolded;
    const bool from_word = op_.words().back() == "s32" || op_.words().back() == "u32";
    const bool is_quick = !op_.has("f64") && (op_.is_half() || op_.has("tf32") || from_word);
    if (op_.has("sat") && op_.words().size() <= 5 && !op_.has("f64", "rzi", "rni")) return kFolded;
    return is_quick ? on(kInteger, 1, 5) : on(kSpecial, 1, 19);
  }

  [[nodiscard]] std::optional<Cost> transcendental() const {
    if (!op_.is_float()) return std::nullopt;
    if (op_.has("f64") && !op_.has("ftz")) {
      if (op_.is("div")) return routine(kDouble, 9, 25, 125);
      if (op_.is("sqrt", "rcp", "rsqrt")) return routine(kDouble, 9, 25, 93);
    }
    if (op_.is("sin", "cos")) return mixed(kSpecial, 1, 2, 23);
    // Without .ftz, the operand is scaled in case it is subnormal.
    if (op_.has("approx", "full")) {
      const float more = op_.is("div") ? 1 : 0;
      if (op_.has("ftz") || op_.is("tanh")) return mixed(kSpecial, 1, 1 + more, 18 + 4 * more);
      return mixed(kSpecial, 1, 4 + more, 39);
    }
    if (op_.is("div")) return routine(kSpecial, 2, 11, 58);
    if (op_.is("sqrt", "rcp")) return routine(kSpecial, 1, 11, 56);
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Cost> floating() const {
    if (!op_.is_float()) return std::nullopt;
    if (op_.is("neg", "abs")) return kFolded;
    if (op_.is("selp")) return on(kInteger, op_.has("f64") ? 2 : 1, 5);
    if (op_.has("f64")) return op_.is("min", "max") ? mixed(kDouble, 1, 5, 24) : on(kDouble, 1, 8);
    return op_.is("add", "sub", "mul", "fma", "mad") ? on(kAny, 1, 4) : on(kInteger, 1, 5);
  }

  [[nodiscard]] Cost division() const {
    const float remainder = op_.is("rem") ? 1 : 0;
    const float width = op_.is_wide() ? 3 : 1;
    if (is_constant(1)) return mixed(kMultiply, 2 * width, (4 + remainder) * width, 20 * width);
    if (op_.is_wide()) return routine(kMultiply, 60, 90, 335);
    return op_.has("s32", "s16") ? mixed(kInteger, 15, 26, 140) : mixed(kSpecial, 3, 19, 120);
  }

  // Additions and left shifts go to whichever of two pipes is free.
  [[nodiscard]] Cost integer() const {
    const double words = op_.is_wide() ? 2 : 1;
    if (op_.is("div", "rem")) return division();
    if (op_.is("popc", "clz", "bfind", "brev")) return on(kSpecial, words, 18);
    if (op_.is("mul", "mad", "mul24", "mad24", "madc", "dp4a", "dp2a")) {
      if (op_.is_wide()) return op_.has("hi") ? mixed(kMultiply, 8, 8, 30) : mixed(kMultiply, 4, 4, 16);
      return op_.has("wide", "hi") ? mixed(kMultiply, 2, 1, 6) : on(kMultiply, 1, 4);
    }
    if (op_.is("add", "sub", "addc", "subc", "neg", "shl")) return mixed(kInteger, words / 4, words, 1 + 4 * words);
    if (op_.is("bfe", "bfi")) return on(kInteger, 2 * words, 10);
    if (op_.is("min", "max") && op_.is_wide()) return on(kInteger, 4, 15);
    return on(kInteger, words, 5);
  }

  const abi::Statement& statement_;
  const Opcode& op_;
  const Hardware& hardware_;
};

void describe_access(Operation& operation, const abi::Statement& statement, const Opcode& opcode) {
  operation.in_shared = opcode.is_shared() || opcode.is("ldmatrix", "stmatrix");
  operation.in_any_space = opcode.is("cp") || (!operation.in_shared && !opcode.has("global", "local", "const"));
  operation.is_read_only = opcode.has("nc", "const") || opcode.is("tex", "tld4", "ldu");
  operation.is_ordered = opcode.has("volatile", "relaxed", "acquire", "release");
  operation.is_bulk = opcode.has("bulk");
  operation.skips_l1 = operation.is_ordered || operation.is_bulk || opcode.has("cg", "cv");
  const auto address = std::ranges::find_if(statement.operands, &abi::ListedOperand::is_address);
  if (address == statement.operands.end() || opcode.is("wmma", "cp")) return;
  if (address->kind == Kind::kRegister) operation.base = address->number;
  if (address->kind == Kind::kConstant) operation.base = Operation::kNone - 1;
  operation.offset = address->value;
}

}  // namespace

Cost cost_of(Pipe pipe, double count, double latency, const Hardware& hardware) {
  return {.pipe = pipe,
          .issues = static_cast<float>(count),
          .busy = static_cast<float>(count * hardware.pipe_cycles[static_cast<size_t>(pipe)]),
          .latency = static_cast<float>(latency * hardware.latency_scale)};
}

Operation translate(const abi::Statement& statement, const Opcode& opcode, const Hardware& hardware) {
  const Translator translator(statement, opcode, hardware);
  Operation operation{translator.cost()};
  operation.reads = statement.guard;
  operation.writes = statement.results;
  for (const abi::ListedOperand& operand : statement.operands) {
    if (operand.kind == Kind::kRegister) operation.reads.push_back(operand.number);
  }
  if (operation.has_requests()) describe_access(operation, statement, opcode);
  operation.is_release = opcode.is("st", "atom", "red") && opcode.has("release", "acq_rel") && opcode.has("gpu", "sys");
  if (operation.action == Action::kAwaitGroups && !statement.operands.empty())
    operation.amount = statement.operands[0].value;
  if (operation.action == Action::kWarpgroupProduct) {
    // The warps read 32 bytes of each column of B once, and of each row of A unless it is in registers.
    const bool a_is_in_memory = operation.reads.size() < 5;
    const ProductShape shape = translator.shape();
    operation.amount = (shape.n + (a_is_in_memory ? shape.m : 0)) * kSectorBytes / kLineBytes / 4;
  }
  return operation;
}

}  // namespace gridlock::profile
