// The manual page, which the build writes from the command line's definition.
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "report/finding.h"
#include "tools/verbs.h"

namespace gridlock::tools {
namespace {

constexpr const char* kFrame =
#include "data/manual.roff.inc"
    ;

std::string roff(std::string text) {
  for (const auto& [raw, escape] : {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}})
    boost::replace_all(text, raw, escape);
  return "\\&" + text;
}

// The first line of its help's usage, without the label.
std::string usage_of(const CLI::App& verb) {
  constexpr std::string_view kLabel = "Usage: ";
  const std::string help = verb.help("gridlock");
  const size_t start = help.find(kLabel) + kLabel.size();
  return help.substr(start, help.find('\n', start) - start);
}

std::string section_for(const CLI::App& verb) {
  std::string text = fmt::format(".SS gridlock {}\n{}.\n", verb.get_name(), roff(verb.get_description()));
  for (const CLI::Option* option : verb.get_options()) {
    if (option == verb.get_help_ptr()) continue;
    const std::string value = option->nonpositional() ? option->get_type_name() : "";
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", roff(option->get_name()), roff(value),
                        roff(option->get_description()));
  }
  return text;
}

std::string manual_of(const CLI::App& root) {
  std::string synopsis;
  std::string verbs;
  for (const CLI::App* verb : root.get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); })) {
    synopsis += roff(usage_of(*verb)) + '\n';
    verbs += section_for(*verb);
  }
  std::string causes;
  for (const std::string& name : report::verdict_names())
    causes += fmt::format(".TP\n.B {}\n{}.\n", roff(name), roff(std::string(summary_of(*report::cause_named(name)))));
  return fmt::format(fmt::runtime(kFrame), fmt::arg("version", root.version()), fmt::arg("synopsis", synopsis),
                     fmt::arg("verbs", verbs), fmt::arg("causes", causes));
}

}  // namespace

Action define_manual(CLI::App& verb) {
  verb.group("");
  return [&] {
    fmt::print("{}", manual_of(*verb.get_parent()));
    return 0;
  };
}

}  // namespace gridlock::tools
