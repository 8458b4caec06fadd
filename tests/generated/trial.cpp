#include "generated/trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "generated/spelling.h"
#include "support/files.h"
#include "support/process.h"

namespace gridlock::generated {

constexpr const char* kLauncher = GRIDLOCK_BUILD_DIR "/tests/generated/launch";

Trial try_under_gridlock(const Program& program, const std::vector<std::string>& options,
                         const std::filesystem::path& file) {
  const Spelled spelled = spell(program);
  write_file_atomically(file, spelled.ptx);
  const std::string report_file = file.string() + ".json";

  std::vector<std::string> command{GRIDLOCK_BUILD_DIR "/bin/gridlock"};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), {"--gpu", std::string(program.gpu), "--sms", std::to_string(program.sms), "--report",
                                 report_file, "--", kLauncher, file});
  for (const unsigned number : {program.blocks, program.threads, program.shared_bytes, program.global_words}) {
    command.push_back(std::to_string(number));
  }
  for (const uint32_t number : spelled.table) command.push_back(std::to_string(number));

  setenv("XDG_CACHE_HOME", GRIDLOCK_BUILD_DIR "/test-cache", 1);
  const ProcessResult result = run_process(command);
  std::istringstream words(result.output);
  Trial trial{.memory = {std::istream_iterator<uint32_t>(words), {}},
              .transcript = fmt::format("{}\n{}\n{}", fmt::join(command, " "), result.output, result.errors)};
  if (const std::optional<std::string> text = try_read_file(report_file)) {
    const nlohmann::json report = nlohmann::json::parse(*text);
    trial.outcome = report["outcome"];
    if (!report["findings"].empty()) trial.cause = report["findings"][0]["cause"];
    std::filesystem::remove(report_file);
  }
  return trial;
}

}  // namespace gridlock::generated
