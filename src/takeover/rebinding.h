#pragma once

#include <cstddef>

#include "binary/elf.h"
#include "takeover/loaded_object.h"

namespace gridlock::takeover {

// Makes the name of a function that `library` exports stand for `replacement`: for dlsym, for objects that are loaded
// later, and for those that are bound to it already. Unlike a jump, this leaves the function itself fit to be called.
// `index` is its place in the dynamic symbols of `elf`, which is the library's file. Throws std::system_error.
void rebind(const LoadedObject& library, const binary::Elf& elf, size_t index, const void* replacement);

}  // namespace gridlock::takeover
