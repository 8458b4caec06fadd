#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace gridlock::tools {

// Runs once the command line is parsed, and returns the exit status. An InputError is printed and ends with 125.
using Action = std::function<int()>;

// Each verb is one file, with one function that declares its options on `verb`, and one row in main.cpp.
Action define_occupancy(CLI::App& verb);
Action define_gpus(CLI::App& verb);
Action define_doctor(CLI::App& verb);
Action define_manual(CLI::App& verb);

// A verb that runs a program finds its name and arguments, untouched, in `program` by the time of its action.
Action define_run(CLI::App& verb, const std::vector<std::string>& program);
Action define_profile(CLI::App& verb, const std::vector<std::string>& program);
Action define_explore(CLI::App& verb, const std::vector<std::string>& program);
Action define_complete(CLI::App& verb, const std::vector<std::string>& words);

}  // namespace gridlock::tools
