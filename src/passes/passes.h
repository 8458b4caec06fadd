#pragma once

#include <functional>
#include <string_view>

#include "ir/ir.h"

namespace gridlock::passes {

using AfterPass = std::function<void(std::string_view pass, const ir::Kernel& kernel)>;

// Turns a lowered kernel into the form that the analyses and the code generator expect: loop-closed SSA with every
// leaf in block 0, and blocks in the order in which a warp runs them. A loop is a run of blocks from its header to
// its one latch, which only jumps back, and it is entered from one block, which only jumps in.
void prepare(ir::Kernel& kernel, const AfterPass& after_pass = {});

// Throws std::logic_error unless the kernel is well-formed SSA.
void verify(const ir::Kernel& kernel);

// On registers, before there are phis.
void merge_straight_blocks(ir::Kernel& kernel);
void make_reducible(ir::Kernel& kernel);
void wait_out_long_sleeps(ir::Kernel& kernel);
void give_loops_one_entry_and_latch(ir::Kernel& kernel);

// Replaces every register with values and phis.
void construct_ssa(ir::Kernel& kernel);

// On SSA.
void simplify(ir::Kernel& kernel);
void remove_dead_code(ir::Kernel& kernel);
void remove_unreachable_blocks(ir::Kernel& kernel);
bool resolve_generic_addresses(ir::Kernel& kernel);
bool forward_local_pointers(ir::Kernel& kernel);
bool promote_locals(ir::Kernel& kernel);
void lay_out_locals(ir::Kernel& kernel);
void rebase_pointer_inductions(ir::Kernel& kernel);
void sink_nan_canonicalisation(ir::Kernel& kernel);
void close_loops(ir::Kernel& kernel);
void order_blocks(ir::Kernel& kernel);
void renumber_values(ir::Kernel& kernel);

}  // namespace gridlock::passes
