#pragma once

#include <vector>

#include "timeline/log.h"

namespace gridlock::timeline {

// Counts all operations, also those that have no serial.
using OperationId = uint32_t;

struct Operation {
  Issued issued;
  std::vector<OperationId> after;  // all that it waits for
  std::vector<Ended> ended;        // in placement order
  uint64_t placed = 0;
  std::vector<uint64_t> order;  // as in Ordered
  uint32_t launch = 0;          // of a kernel: its number among the process's launches, from 1
  bool arrived = false;
  bool finished = false;
  // A kernel that is drawn as it ran. Any other is placed anew, as if its blocks had really run side by side.
  bool as_run = false;
};

// What a log says as a whole: which operations there were, what each waited for, and how far it got.
struct History {
  explicit History(const Log& log);

  [[nodiscard]] const Operation& of(Serial serial) const { return operations[by_serial[serial]]; }
  [[nodiscard]] const Shape& shape_of(const Operation& kernel) const { return shapes[kernel.issued.shape]; }

  Process process;
  std::vector<Shape> shapes;
  std::vector<Call> calls;
  std::vector<Operation> operations;
  std::vector<OperationId> by_serial;
  std::vector<std::vector<OperationId>> waits;  // what each Waited event waited for

  Stood stood;                                     // if it still held at the end
  std::vector<std::vector<OperationId>> blocking;  // what each of its calls waits for
  std::optional<Hung> hung;
};

}  // namespace gridlock::timeline
