// What the scripts in data/completion ask: given the words up to the cursor, what could the last one become?
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <span>

#include "gpu/catalogue.h"
#include "tools/choices.h"
#include "tools/verbs.h"

namespace gridlock::tools {
namespace {

using Words = std::vector<std::string>;

void offer(std::string_view typed, const std::string& word, std::string_view description = {}) {
  if (word.starts_with(typed)) fmt::print("{}\t{}\n", word, description);
}

// What comes before a last comma or equals sign stays.
void offer_values(CLI::Option& option, const std::string& typed) {
  const std::string lead = typed.substr(0, typed.find_last_of(",=") + 1);
  for (const std::string& choice : choices_of(option)) offer(typed, lead + choice);
  if (!option.check_lname("gpu")) return;
  for (const gpu::Gpu& gpu : gpu::catalogue()) offer(typed, lead + gpu.id, gpu.name);
}

void offer_options(const CLI::App& app, const std::string& typed) {
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) offer(typed, "--" + name, option->get_description());
  }
}

CLI::Option* option_with_value(CLI::App& verb, const std::string& word) {
  CLI::Option* option = word.starts_with("--") ? verb.get_option_no_throw(word) : nullptr;
  return option != nullptr && option->get_items_expected_min() > 0 ? option : nullptr;
}

// Offers nothing where a file belongs, which the shell then completes.
void complete_in(CLI::App& verb, std::span<const std::string> before, const std::string& typed) {
  CLI::Option* awaiting = nullptr;
  for (const std::string& word : before) {
    if (word == "=") continue;  // bash makes it a word of its own
    if (std::exchange(awaiting, nullptr) != nullptr) continue;
    if (word == "--" || !word.starts_with('-')) return;
    awaiting = option_with_value(verb, word);
  }
  if (awaiting != nullptr) return offer_values(*awaiting, typed == "=" ? "" : typed);
  if (const size_t equals = typed.find('='); equals != std::string::npos) {
    if (CLI::Option* option = option_with_value(verb, typed.substr(0, equals))) offer_values(*option, typed);
  } else if (typed.starts_with('-')) {
    offer_options(verb, typed);
  } else if (verb.get_name() == "gpus") {
    for (const gpu::Gpu& gpu : gpu::catalogue()) offer(typed, gpu.id, gpu.name);
  }
}

void complete(CLI::App& root, const Words& words) {
  if (words.empty()) return;
  const std::string& typed = words.back();
  if (words.size() == 1 && typed.starts_with('-')) return offer_options(root, typed);
  for (CLI::App* verb : root.get_subcommands([](CLI::App* each) { return !each->get_group().empty(); })) {
    if (words.size() == 1) {
      offer(typed, verb->get_name(), verb->get_description());
    } else if (verb->get_name() == words.front()) {
      complete_in(*verb, std::span(words).subspan(1, words.size() - 2), typed);
    }
  }
}

}  // namespace

Action define_complete(CLI::App& verb, const Words& words) {
  verb.group("");
  return [&] {
    complete(*verb.get_parent(), words);
    return 0;
  };
}

}  // namespace gridlock::tools
