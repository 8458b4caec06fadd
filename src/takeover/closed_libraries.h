// NVIDIA's closed libraries talk to the driver privately, and have no PTX to run.
#pragma once

#include <string_view>

namespace gridlock::takeover {

struct ClosedLibrary {
  std::string_view title;   // "cuBLAS"
  std::string_view file;    // how its file's name starts
  std::string_view prefix;  // how the names of the functions that need a GPU start
  int refusal;              // the status that such a function returns
};

// Each is null if there is none.
const ClosedLibrary* closed_library_at(std::string_view path);
// For a function that needs a GPU. Those that give a version or an error's text work as they are.
const ClosedLibrary* closed_library_of(std::string_view function);

}  // namespace gridlock::takeover
