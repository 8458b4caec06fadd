#include "passes/passes.h"

namespace gridlock::passes {
namespace {

// Promoting one variable can reveal the address of another, as deep as the calls were.
constexpr int kMostPromotionRounds = 8;

}  // namespace

void prepare(ir::Kernel& kernel, const AfterPass& after_pass) {
  const auto run = [&](std::string_view name, auto pass) {
    pass(kernel);
    if (after_pass) after_pass(name, kernel);
  };
  const auto clean_up = [&] {
    run("simplify", simplify);
    run("remove_dead_code", remove_dead_code);
  };

  merge_straight_blocks(kernel);
  make_reducible(kernel);
  wait_out_long_sleeps(kernel);
  give_loops_one_entry_and_latch(kernel);
  run("construct_ssa", construct_ssa);
  clean_up();
  for (int round = 0; round < kMostPromotionRounds; ++round) {
    if (forward_local_pointers(kernel)) clean_up();
    if (resolve_generic_addresses(kernel)) clean_up();
    if (!promote_locals(kernel)) break;
    run("construct_ssa", construct_ssa);
    clean_up();
  }
  run("lay_out_locals", lay_out_locals);
  run("rebase_pointer_inductions", rebase_pointer_inductions);
  run("sink_nan_canonicalisation", sink_nan_canonicalisation);
  clean_up();
  run("close_loops", close_loops);
  run("order_blocks", order_blocks);
  run("renumber_values", renumber_values);
}

}  // namespace gridlock::passes
