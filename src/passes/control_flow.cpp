// Gives the control-flow graph the shape that masked execution needs.
#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <numeric>

#include "analysis/loops.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace gridlock::passes {
namespace {

using namespace ir;

void redirect(Block& from, BlockId old, BlockId fresh) { std::ranges::replace(from.successors, old, fresh); }

Builder new_block_before(Kernel& kernel, BlockId target, PositionId position) {
  Builder builder(kernel, kernel.new_block());
  builder.set_position(position);
  builder.jump(target);
  return builder;
}

// The strongly connected components of more than one block, among `blocks` (sorted).
std::vector<std::vector<BlockId>> cycles_among(const Kernel& kernel, const std::vector<BlockId>& blocks) {
  boost::adjacency_list<> graph(blocks.size());
  for (size_t from = 0; from < blocks.size(); ++from) {
    for (const BlockId to : kernel.blocks[blocks[from]].successors) {
      const auto found = std::ranges::lower_bound(blocks, to);
      if (found != blocks.end() && *found == to) add_edge(from, found - blocks.begin(), graph);
    }
  }
  std::vector<size_t> component(blocks.size());
  std::vector<std::vector<BlockId>> cycles(boost::strong_components(graph, component.data()));
  for (size_t index = 0; index < blocks.size(); ++index) cycles[component[index]].push_back(blocks[index]);
  std::erase_if(cycles, [](const auto& cycle) { return cycle.size() < 2; });
  return cycles;
}

// Sends every edge into one of `entries` through a new header, which picks the entry by a register.
void share_one_header(Kernel& kernel, const std::vector<BlockId>& entries, const analysis::Graph& predecessors) {
  const RegisterId choice = kernel.new_register(Type::k32);
  const PositionId position = kernel.blocks[entries[0]].position;
  BlockId header = entries.back();
  for (size_t index = entries.size() - 1; index-- > 0;) {
    Builder test = new_block_before(kernel, header, position);
    const ValueId chosen = test.emit(Op::kEqual, Type::kPredicate, {test.get(choice), test.constant(Type::k32, index)});
    test.branch(chosen, entries[index], header);
    header = test.block();
  }
  for (size_t index = 0; index < entries.size(); ++index) {
    for (const BlockId from : predecessors[entries[index]]) {
      Builder edge = new_block_before(kernel, header, kernel.blocks[from].position);
      edge.set(choice, edge.constant(Type::k32, index));
      redirect(kernel.blocks[from], entries[index], edge.block());
    }
  }
}

void make_reducible_among(Kernel& kernel, const std::vector<BlockId>& blocks, analysis::Graph& predecessors) {
  for (std::vector<BlockId>& cycle : cycles_among(kernel, blocks)) {
    const auto outside = [&](BlockId block) { return !std::ranges::binary_search(cycle, block); };
    std::vector<BlockId> entries;
    std::ranges::copy_if(cycle, std::back_inserter(entries),
                         [&](BlockId block) { return std::ranges::any_of(predecessors[block], outside); });
    if (entries.size() > 1) {
      share_one_header(kernel, entries, predecessors);
      predecessors = analysis::reversed(analysis::control_flow(kernel));
    } else {
      std::erase(cycle, entries[0]);
    }
    make_reducible_among(kernel, cycle, predecessors);
  }
}

}  // namespace

void merge_straight_blocks(Kernel& kernel) {
  for (Block& block : kernel.blocks) {
    if (block.successors.size() == 2 && block.successors[0] == block.successors[1]) block.successors.pop_back();
  }
  remove_unreachable_blocks(kernel);
  const analysis::Graph predecessors = analysis::reversed(analysis::control_flow(kernel));
  for (Block& block : kernel.blocks) {
    while (block.successors.size() == 1 && predecessors[block.successors[0]].size() == 1) {
      Block next = std::exchange(kernel.blocks[block.successors[0]], {});
      std::ranges::move(next.instructions, std::back_inserter(block.instructions));
      next.instructions = std::move(block.instructions);
      block = std::move(next);
    }
  }
  remove_unreachable_blocks(kernel);
}

void make_reducible(Kernel& kernel) {
  std::vector<BlockId> all(kernel.blocks.size());
  std::iota(all.begin(), all.end(), 0);
  analysis::Graph predecessors = analysis::reversed(analysis::control_flow(kernel));
  make_reducible_among(kernel, all, predecessors);
}

void give_loops_one_entry_and_latch(Kernel& kernel) {
  const analysis::Loops loops(kernel);
  const analysis::Graph predecessors = analysis::reversed(analysis::control_flow(kernel));
  for (const auto& loop : loops.all()) {
    const PositionId position = kernel.blocks[loop.latches.back()].position;
    const BlockId entry = new_block_before(kernel, loop.header, position).block();
    const BlockId latch = new_block_before(kernel, loop.header, position).block();
    for (const BlockId from : predecessors[loop.header]) {
      redirect(kernel.blocks[from], loop.header, std::ranges::count(loop.latches, from) > 0 ? latch : entry);
    }
  }
  const analysis::Graph edges_in = analysis::reversed(analysis::control_flow(kernel));
  for (BlockId block = 0; block < kernel.blocks.size(); ++block) kernel.blocks[block].predecessors = edges_in[block];
}

// A preorder of the dominator tree keeps each branch of an `if` together, so few lanes wait while it runs. A block
// that a loop exits to is hung below the loop's header, after the loop's own blocks.
void order_blocks(Kernel& kernel) {
  const analysis::Dominators dominators(analysis::control_flow(kernel));
  const analysis::Loops loops(kernel);
  analysis::Graph inside(kernel.blocks.size());
  analysis::Graph after(kernel.blocks.size());
  for (const BlockId block : std::span(dominators.order()).subspan(1)) {
    const BlockId parent = dominators.parent(block);
    analysis::LoopId left = kNone;
    for (auto loop = loops.innermost(parent); !loops.contains(loop, block); loop = loops[loop].parent) left = loop;
    (left == kNone ? inside[parent] : after[loops[left].header]).push_back(block);
  }
  std::vector<BlockId> order;
  for (std::vector<BlockId> work{0}; !work.empty();) {
    const BlockId block = order.emplace_back(work.back());
    work.pop_back();
    work.insert(work.end(), after[block].rbegin(), after[block].rend());
    work.insert(work.end(), inside[block].rbegin(), inside[block].rend());
  }
  renumber_blocks(kernel, order);
}

}  // namespace gridlock::passes
