#include "tools/project_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <algorithm>

#include "report/suppressions.h"
#include "support/error.h"
#include "support/files.h"
#include "support/spelling.h"
#include "support/text.h"
#include "tools/cuda_source.h"

namespace gridlock::tools {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Its flags reach a compiler, so one that a stranger has left in /tmp must not count.
bool could_be_a_strangers(const fs::path& file) {
  struct stat own{};
  struct stat folder{};
  return lstat(file.c_str(), &own) == 0 && stat(file.parent_path().c_str(), &folder) == 0 &&
         (folder.st_mode & S_IWOTH) != 0 && own.st_uid != geteuid() && own.st_uid != folder.st_uid;
}

bool reads_project_file(const CLI::App* verb) { return verb->get_option_no_throw("--config") != nullptr; }

void add_keys_of(const CLI::App& verb, Words& keys) {
  for (const CLI::Option* option : verb.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      if (name != "help" && !name.ends_with("config")) keys.push_back(name);
    }
  }
}

class ProjectFile {
 public:
  explicit ProjectFile(const fs::path& path) : path_(path) {
    try {
      table_ = toml::parse(read_file(path));
    } catch (const toml::parse_error& error) {
      refuse(error.source(), fmt::format("not TOML: {}", error.description()));
    }
  }

  // Those of other verbs too, so that a mistake shows at once.
  void check_keys(const CLI::App& root) const {
    Words at_top;
    for (const CLI::App* verb : root.get_subcommands(reads_project_file)) {
      at_top.push_back(verb->get_name());
      add_keys_of(*verb, at_top);
      const toml::node* own = table_.get(verb->get_name());
      if (own == nullptr) continue;
      if (!own->is_table()) refuse(own->source(), fmt::format("'{0}' must be a table: [{0}]", verb->get_name()));
      Words keys;
      add_keys_of(*verb, keys);
      refuse_other_keys(*own->as_table(), keys, fmt::format(" in [{}]", verb->get_name()));
    }
    refuse_other_keys(table_, at_top, "");
  }

  // Returns whether the file has a value for it.
  bool apply(const CLI::App& verb, const std::string& key, CLI::Option& option) const {
    const toml::node* node = table_[verb.get_name()][key].node();
    if (node == nullptr) node = table_.get(key);
    if (node == nullptr) return false;
    const Words values = values_of(key, *node, option);
    if (values.empty()) return false;
    try {
      option.add_result(values)->run_callback();
    } catch (const CLI::Error& error) {
      refuse(node->source(), error.what());
    }
    return true;
  }

 private:
  [[noreturn]] void refuse(const toml::source_region& where, std::string_view reason) const {
    throw InputError(fmt::format("{}:{}: {}", path_.string(), std::max(where.begin.line, 1U), reason));
  }

  void refuse_other_keys(const toml::table& table, const Words& known, std::string_view where) const {
    for (const auto& [key, value] : table) {
      if (std::ranges::count(known, key.str()) > 0) continue;
      refuse(key.source(),
             fmt::format("unknown key '{}'{}; the nearest is '{}'", key.str(), where, nearest_of(known, key.str())));
    }
  }

  [[nodiscard]] std::string text_of(const std::string& key, const toml::node& node) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* whole = node.as_integer()) return fmt::to_string(whole->get());
    if (const auto* real = node.as_floating_point()) return fmt::to_string(real->get());
    refuse(node.source(), fmt::format("'{}' must be a number or some text in quotes", key));
  }

  // A path is relative to this file.
  [[nodiscard]] std::string placed(const std::string& key, const CLI::Option& option, const std::string& value) const {
    const bool is_path = key == "gpu"
                             ? value.ends_with(".toml") || value.find('/') != std::string::npos
                             : option.get_type_name().starts_with("FILE") && !report::Suppressions::is_rule(value);
    return is_path && !value.empty() ? (path_.parent_path() / value).lexically_normal().string() : value;
  }

  [[nodiscard]] Words values_of(const std::string& key, const toml::node& node, const CLI::Option& option) const {
    if (option.get_items_expected_max() == 0) {
      if (!node.is_boolean()) refuse(node.source(), fmt::format("'{}' must be true or false", key));
      return node.value_or(false) ? Words{"true"} : Words{};
    }
    if (!node.is_array()) return {placed(key, option, text_of(key, node))};
    Words values;
    for (const toml::node& each : *node.as_array()) values.push_back(placed(key, option, text_of(key, each)));
    if (values.empty() || option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll) return values;
    if (key != "gpu") refuse(node.source(), fmt::format("'{}' takes one value, not a list", key));
    return {fmt::to_string(fmt::join(values, ","))};
  }

  fs::path path_;
  toml::table table_;
};

}  // namespace

std::optional<fs::path> find_project_file() {
  std::error_code unreadable;
  for (fs::path folder = fs::current_path(unreadable); !folder.empty(); folder = folder.parent_path()) {
    fs::path file = folder / "gridlock.toml";
    if (fs::exists(file, unreadable) && !could_be_a_strangers(file)) return file;
    if (folder == folder.root_path()) break;
  }
  return std::nullopt;
}

void add_project_options(CLI::App& verb) {
  verb.add_option("--config", "Take defaults from this file, not from the nearest gridlock.toml")->type_name("FILE");
  verb.add_flag("--no-config")->description("Take no defaults from a gridlock.toml");
}

std::string apply_project_file(CLI::App& verb, const Words& program) {
  if (!reads_project_file(&verb) || verb.count("--no-config") > 0) return "";
  const std::optional<fs::path> path =
      verb.count("--config") > 0 ? fs::absolute(verb.get_option("--config")->as<std::string>()) : find_project_file();
  if (!path) return "";
  const ProjectFile file(*path);
  file.check_keys(*verb.get_parent());

  Words keys;
  add_keys_of(verb, keys);
  // A project has programs that are built already too.
  if (!program.empty() && !is_cuda_source(program.front())) std::erase(keys, "nvcc-flags");
  std::erase_if(keys, [&](const std::string& key) {
    CLI::Option& option = *verb.get_option("--" + key);
    return option.count() > 0 || !file.apply(verb, key, option);
  });
  return keys.empty() ? "" : fmt::format("\n({} sets {})", path->string(), fmt::join(keys, ", "));
}

}  // namespace gridlock::tools
