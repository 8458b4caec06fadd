// gridlock.toml: a project's defaults for the options of the command line, under the same names.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/verbs.h"

namespace gridlock::tools {

// The nearest one, from the working folder upwards.
std::optional<std::filesystem::path> find_project_file();

void add_project_options(CLI::App& verb);

// Gives the parsed verb's options that were not typed their values from the file. Returns a remark for an error message
// that says which those were, or nothing. Throws InputError: "FILE:LINE: reason".
std::string apply_project_file(CLI::App& verb, const std::vector<std::string>& program);

}  // namespace gridlock::tools
