#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <set>

#include "report/console.h"
#include "report/report.h"
#include "support/error.h"
#include "tools/project_file.h"
#include "tools/verbs.h"

namespace gridlock::tools {
namespace {

using Words = std::vector<std::string>;

// Shows the program's place in a verb's usage line.
class ProgramUsage : public CLI::Formatter {
  std::string make_usage(const CLI::App* /*verb*/, std::string name) const override {
    return fmt::format(
        "Usage: {} [OPTION...] [--] PROGRAM [ARG...]\n\n"
        "PROGRAM is an executable built by nvcc, a .cu file, or a command that starts such programs.\n",
        name);
  }
};

class CommandLine {
 public:
  CommandLine() {
    root_.set_version_flag("--version", "gridlock " GRIDLOCK_VERSION);
    root_.require_subcommand(1);
    root_.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    add_verb("run", "Run a program once on a virtual GPU", define_run);
    add_verb("explore", "Run a program under many schedules and GPUs", define_explore);
    add_verb("profile", "Run a program once, and say what limits each kernel", define_profile);
    add_verb("occupancy", "Say how many blocks fit on an SM, and why no more", define_occupancy);
    add_verb("gpus", "List the GPUs in the catalogue, or describe one", define_gpus);
    add_verb("doctor", "Say what this machine or a program lacks, and the fix", define_doctor);
    for (CLI::App* verb : root_.get_subcommands({})) {
      if (verb->get_option_no_throw("--gpu") != nullptr) add_project_options(*verb);
    }
    add_verb("complete", "Say what the last of these words could become, for a shell", define_complete);
    add_verb("manual", "Print the manual page", define_manual);
  }

  int execute(Words words) {
    if (words.empty()) throw InputError("name a verb.\n\n" + root_.help());
    const std::string verb = words.front();
    if (!verb.starts_with('-') && !actions_.contains(verb)) {
      throw InputError(fmt::format("there is no verb '{}'.\n\n{}", verb, root_.help()));
    }
    if (takes_program_.contains(verb)) split_off_program(*root_.get_subcommand(verb), words);
    std::ranges::reverse(words);  // as CLI11 wants them
    try {
      root_.parse(words);
    } catch (const CLI::Success& help_or_version) {
      return root_.exit(help_or_version);
    } catch (const CLI::ParseError& error) {
      throw InputError(
          fmt::format("{}\nSee: gridlock {}--help", error.what(), actions_.contains(verb) ? verb + ' ' : ""));
    }
    return act(*root_.get_subcommands().front());
  }

 private:
  int act(CLI::App& verb) {
    const std::string defaults = apply_project_file(verb, program_);
    try {
      return actions_.at(verb.get_name())();
    } catch (const InputError& error) {
      throw InputError(error.what() + defaults);
    }
  }

  void add_verb(const char* name, const char* summary, Action (*define)(CLI::App&)) {
    actions_[name] = define(*root_.add_subcommand(name, summary));
  }

  void add_verb(const char* name, const char* summary, Action (*define)(CLI::App&, const Words&)) {
    actions_[name] =
        define(*root_.add_subcommand(name, summary)->formatter(std::make_shared<ProgramUsage>()), program_);
    takes_program_.insert(name);
  }

  // CLI11 never sees the program's words: it would split "[a,b]", and take a mistyped option for the program.
  void split_off_program(const CLI::App& verb, Words& words) {
    auto word = words.begin() + 1;
    while (word != words.end() && word->starts_with('-') && *word != "--") {
      const std::string name = word->substr(0, word->find('='));
      const CLI::Option* option = verb.get_option_no_throw(name);
      if (option == nullptr) {
        throw InputError(fmt::format("{0} has no option {1}\nSee: gridlock {0} --help", verb.get_name(), name));
      }
      const bool value_follows = name == *word && option->get_items_expected_min() > 0;
      word = std::ranges::next(word, value_follows ? 2 : 1, words.end());
    }
    program_.assign(word != words.end() && *word == "--" ? word + 1 : word, words.end());
    words.erase(word, words.end());
  }

  CLI::App root_{"A virtual NVIDIA GPU: runs CUDA programs on the CPU, and proves and explains hangs.", "gridlock"};
  std::map<std::string, Action> actions_;
  std::set<std::string> takes_program_;
  Words program_;
};

}  // namespace
}  // namespace gridlock::tools

int main(int argc, char** argv) {
  try {
    return gridlock::tools::CommandLine().execute({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    gridlock::report::Console().error(error.what());
    return gridlock::report::kCannotStart;
  }
}
