#include "report/sink.h"

#include <utility>

namespace gridlock::report {

void Sink::unsupported(std::string message, std::string kernel, std::vector<Label> used_at) {
  finding({.cause = Cause::kUnsupported,
           .message = std::move(message),
           .kernel = std::move(kernel),
           .labels = std::move(used_at)});
}

}  // namespace gridlock::report
