#pragma once

#include <map>

#include "timeline/chart.h"

namespace gridlock::timeline {

// Finds a chart's rows, and adds each when it is first needed.
class Rows {
 public:
  Rows(std::vector<Row>& rows, uint32_t sms) : rows_(rows), sms_(sms) {}

  uint32_t of_thread(int thread);
  uint32_t of_stream(const Stream& stream);
  uint32_t of_queue(uint32_t device);
  uint32_t of_sm(uint32_t device, gpu::SmId sm) { return of_queue(device) + 1 + sm; }

 private:
  uint32_t add_numbered(Row::Kind kind, uint32_t device, std::string_view noun);

  std::vector<Row>& rows_;
  uint32_t sms_;
  std::map<int, uint32_t> threads_;
  std::map<uint64_t, uint32_t> streams_;
  std::map<uint32_t, uint32_t> queues_;  // by device; its SMs follow
  std::map<std::pair<uint32_t, std::string_view>, std::vector<uint32_t>> numbered_;
};

}  // namespace gridlock::timeline
