#pragma once

#include <span>
#include <vector>

#include "api/call.h"
#include "device/graph.h"

namespace gridlock::api {

std::vector<device::Node*> nodes_at(Call& call, const cudaGraphNode_t* handles, size_t count);
cudaGraphNode_t handle_of(Call& call, device::Node& node);

// Every edge here waits for the whole of the earlier node, which is also a valid reading of a programmatic edge.
inline void clear_edge_data(cudaGraphEdgeData* data, size_t count) {
  if (data != nullptr) std::fill_n(data, count, cudaGraphEdgeData{});
}

}  // namespace gridlock::api
