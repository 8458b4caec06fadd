#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "binary/fatbin.h"

namespace gridlock::binary {

// The device code of one module, for every architecture that it was built for.
struct Image {
  Fatbin fatbin;
  std::vector<Fatbin> prelinked;        // under -rdc, the objects that the cubins in `fatbin` were linked from
  std::shared_ptr<const void> storage;  // what the entries point into, unless that is the program's own memory
};

// From the argument of __cudaRegisterFatBinary. Reads only headers. Throws InputError.
Image image_from_wrapper(const void* wrapper);

// Every module of an executable, library, object, fatbin, cubin or PTX file. Throws InputError.
std::vector<Image> images_in_file(const std::filesystem::path& path);
// The same for its contents, which the images point into.
std::vector<Image> images_in(std::string_view bytes);

}  // namespace gridlock::binary
