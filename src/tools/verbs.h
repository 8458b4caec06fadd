#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace gridlock::tools {

// Runs once the command line is parsed, and returns the exit status. An InputError is printed and ends with 125.
using Action = std::function<int()>;

// Each verb is one file, with one function that declares its options on `verb`, and one row in main.cpp.
Action define_run(CLI::App& verb);
Action define_occupancy(CLI::App& verb);
Action define_gpus(CLI::App& verb);

}  // namespace gridlock::tools
