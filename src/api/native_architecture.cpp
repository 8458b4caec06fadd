// nvcc -arch=native asks a small program of its own, which would look for the driver. This answers in its place.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "binary/toolkit.h"
#include "gpu/catalogue.h"
#include "session/settings.h"

namespace gridlock::api {
namespace {

__attribute__((constructor)) void answer_for_device_query(int count, char** arguments, char** environment) {
  if (count == 0 || !std::string_view(arguments[0]).ends_with("__nvcc_device_query")) return;
  environ = environment;  // the C library has not set it yet
  const std::string description = session::Settings::from_environment().gpu;
  if (description.empty()) return;
  fmt::print("{}", std::max(gpu::from_toml(description).arch.cc.number(), binary::kOldestNvccTarget));
  _exit(std::fflush(stdout));
}

}  // namespace
}  // namespace gridlock::api
