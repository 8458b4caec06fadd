#pragma once

#include <filesystem>

namespace gridlock::tools {

// gridlock's own files, found from where the executable is.
std::filesystem::path library_folder();  // lib/gridlock
std::filesystem::path runtime_library();
std::filesystem::path driver_library();   // libcudart.so.13, in that folder
std::filesystem::path compiler_helper();  // libexec/gridlock/gridlock-compile

// A folder that only this user can enter: under XDG_CACHE_HOME, or the temporary folder if that is full or cannot be
// written. Empty if there is none, and then nothing is kept.
std::filesystem::path cache_folder();
inline constexpr const char* kNoCacheFolder = "there is no folder for the cache; set XDG_CACHE_HOME to a writable one";

}  // namespace gridlock::tools
