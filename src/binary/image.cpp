#include "binary/image.h"

#include <fmt/format.h>

#include <algorithm>

#include "binary/elf.h"
#include "support/files.h"

namespace gridlock::binary {
namespace {

// As in the toolkit's fatbinary_section.h.
struct Wrapper {
  uint32_t magic;
  uint32_t version;
  const void* fatbin;
  const void* const* prelinked;  // null-terminated
};

constexpr uint32_t kWrapperMagic = 0x466243B1;
constexpr uint32_t kLinkedVersion = 2;

std::vector<Image> images_of(std::vector<Fatbin> fatbins) {
  std::vector<Image> images;
  images.reserve(fatbins.size());
  for (Fatbin& fatbin : fatbins) images.push_back({std::move(fatbin)});
  return images;
}

std::vector<Image> images_in_host_binary(const Elf& elf) {
  std::vector<Fatbin> prelinked = read_fatbins(elf.contents("__nv_relfatbin"));
  std::vector<Image> images = images_of(read_fatbins(elf.contents(".nv_fatbin")));
  if (images.empty()) return images_of(std::move(prelinked));  // an object that awaits its device link
  for (Image& image : images) {
    // The device linker writes no PTX.
    if (std::ranges::count(image.fatbin, Entry::Kind::kPtx, &Entry::kind) == 0) image.prelinked = prelinked;
  }
  return images;
}

}  // namespace

Image image_from_wrapper(const void* wrapper) {
  const auto& registered = *static_cast<const Wrapper*>(wrapper);
  if (registered.magic != kWrapperMagic) damaged();
  Image image{read_fatbin_at(registered.fatbin)};
  if (registered.version == kLinkedVersion && registered.prelinked != nullptr) {
    for (const auto* object = registered.prelinked; *object != nullptr; ++object) {
      image.prelinked.push_back(read_fatbin_at(*object));
    }
  }
  return image;
}

std::vector<Image> images_in(std::string_view bytes) {
  if (is_fatbin(bytes)) return images_of(read_fatbins(bytes));
  if (Elf::is_elf(bytes)) {
    const Elf elf(bytes);
    if (elf.header().e_machine != EM_CUDA) return images_in_host_binary(elf);
  }
  return {{wrap_in_fatbin(bytes)}};
}

std::vector<Image> images_in_file(const std::filesystem::path& path) {
  const auto file = std::make_shared<const MappedFile>(path);
  try {
    std::vector<Image> images = images_in(file->bytes());
    for (Image& image : images) image.storage = file;
    return images;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace gridlock::binary
