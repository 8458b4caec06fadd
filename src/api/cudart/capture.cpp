// Capturing streams into graphs.
#include "device/capture.h"

#include "api/common/graphs.h"

namespace gridlock::api {
namespace {

void begin(Call& call, cudaStream_t stream, device::GraphRef graph, std::vector<device::Node*> after,
           cudaStreamCaptureMode mode) {
  require(mode <= cudaStreamCaptureModeRelaxed);
  call.context.captures().begin(call.stream(stream), std::move(graph), std::move(after),
                                static_cast<device::CaptureMode>(mode));
}

cudaStreamCaptureStatus status_of(const std::optional<device::Captures::Member>& member) {
  if (!member) return cudaStreamCaptureStatusNone;
  return member->capture->invalid ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

}  // namespace

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return runtime_call([&](Call& call) { begin(call, stream, std::make_shared<device::Graph>(), {}, mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData* /*data*/, size_t count, cudaStreamCaptureMode mode) {
  return runtime_call(
      [&](Call& call) { begin(call, stream, call.runtime.graphs.at(graph), nodes_at(call, after, count), mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  store_if_wanted(graph, nullptr);
  return runtime_call([&](Call& call) {
    store_if_wanted(graph, call.runtime.graphs.handle_of(call.context.captures().end(*call.stream(stream))));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return runtime_call(
      [&](Call& call) { required(status) = status_of(call.context.captures().status_of(*call.stream(stream))); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** frontier,
                                     const cudaGraphEdgeData** data, size_t* count) {
  return runtime_call([&](Call& call) {
    const auto member = call.context.captures().status_of(*call.stream(stream));
    required(status) = status_of(member);
    if (*status != cudaStreamCaptureStatusActive) return;
    store_if_wanted(id, member->capture->id);
    if (graph != nullptr) *graph = call.runtime.graphs.handle_of(member->capture->graph);
    ThreadState::Frontier& lent = call.thread.frontiers[member->stream->id];
    lent.nodes.clear();
    for (device::Node* node : member->frontier) lent.nodes.push_back(handle_of(call, *node));
    lent.edges.resize(lent.nodes.size());
    store_if_wanted(frontier, lent.nodes.data());
    store_if_wanted(data, lent.edges.data());
    store_if_wanted(count, lent.nodes.size());
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes,
                                                const cudaGraphEdgeData* /*data*/, size_t count, unsigned flags) {
  return runtime_call([&](Call& call) {
    require_flags(flags, cudaStreamSetCaptureDependencies);
    call.context.captures().set_frontier(*call.stream(stream), nodes_at(call, nodes, count), flags != 0);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return fault_proof_call([&](Call& call) {
    require(required(mode) <= cudaStreamCaptureModeRelaxed);
    std::swap(*mode, call.thread.capture_mode);
  });
}

}  // extern "C"
}  // namespace gridlock::api
