#include "api/common/modules.h"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "binary/bytes.h"
#include "support/files.h"

namespace gridlock::api {
namespace {

constexpr std::string_view kFatbinMagic = "\x50\xED\x55\xBA";
constexpr std::string_view kWrapperMagic = "\xB1\x43\x62\x46";
// Starts each module of a LinkedText. The rest of the line is for ptxas.
constexpr std::string_view kModuleMark = "// a module that gridlock linked:";

// What an Image points into.
struct Source {
  std::string code;
  std::string ptxas_options;
};

// Only an image itself says how long it is.
std::string_view bytes_at(const void* code) {
  const auto* bytes = static_cast<const char*>(code);
  const std::string_view magic(bytes, strnlen(bytes, SELFMAG));
  if (magic == kWrapperMagic) return bytes_at(static_cast<const void* const*>(code)[1]);
  if (magic == kFatbinMagic) return binary::fatbin_bytes_at(code);
  if (magic != ELFMAG) return bytes;
  const auto header = binary::read_at<Elf64_Ehdr>({bytes, sizeof(Elf64_Ehdr)}, 0);
  return {bytes, std::max(header.e_shoff + header.e_shnum * header.e_shentsize,
                          header.e_phoff + header.e_phnum * header.e_phentsize)};
}

std::vector<binary::Fatbin> linked_modules(std::string_view text) {
  std::vector<binary::Fatbin> modules;
  while (!text.empty()) {
    const std::string_view module = text.substr(0, text.find(kModuleMark, 1));
    modules.emplace_back(binary::wrap_in_fatbin(module)).front().ptxas_options =
        module.substr(0, module.find('\n')).substr(kModuleMark.size());
    text.remove_prefix(module.size());
  }
  return modules;
}

binary::Image image_of(const std::shared_ptr<const Source>& source) {
  const std::string_view code = source->code;
  if (code.starts_with(kModuleMark)) return {.prelinked = linked_modules(code), .storage = source};
  binary::Fatbin fatbin = binary::is_fatbin(code) ? binary::read_fatbins(code).front() : binary::wrap_in_fatbin(code);
  for (binary::Entry& entry : fatbin) {
    if (!source->ptxas_options.empty()) entry.ptxas_options = source->ptxas_options;
  }
  return {.fatbin = std::move(fatbin), .storage = source};
}

}  // namespace

void JitOptions::take(CUjit_option name, void*& value) {
  const auto number = static_cast<unsigned>(to_address(value));
  switch (name) {
    case CU_JIT_MAX_REGISTERS:
      if (number != 0) for_ptxas = fmt::format("-maxrregcount={}", number);
      break;
    case CU_JIT_INFO_LOG_BUFFER:
    case CU_JIT_ERROR_LOG_BUFFER:
      store_if_wanted(static_cast<char*>(value), '\0');
      break;
    case CU_JIT_WALL_TIME:
    case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
    case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
      value = nullptr;
      break;
    case CU_JIT_GLOBAL_SYMBOL_COUNT:
      if (number != 0) throw Unsupported("CU_JIT_GLOBAL_SYMBOL_ADDRESSES is not implemented");
      break;
    default:
      require(name < CU_JIT_NUM_OPTIONS);
  }
}

void LinkedText::add(std::string_view ptx, const JitOptions& options) {
  text_ += fmt::format("{} {}\n{}\n", kModuleMark, options.for_ptxas, ptx);
}

std::string copy_of_image(const void* code) {
  require(code != nullptr);
  return std::string(bytes_at(code));
}

device::Module& load_module(Call& call, std::string code, const JitOptions& options) {
  try {
    device::Module& module =
        call.context.load(image_of(std::make_shared<const Source>(std::move(code), options.for_ptxas)));
    module.is_loaded_by_program = true;
    return module;
  } catch (const InputError&) {
    throw device::Refused(Refusal::kInvalidImage);
  }
}

std::string contents_of(const char* path) {
  std::optional<std::string> contents = try_read_file(required_text(path));
  require(contents.has_value(), Refusal::kFileNotFound);
  return std::move(*contents);
}

cudaLibrary_t handle_of(Call& call, device::Module& module) {
  return call.runtime.libraries.handle_of({std::shared_ptr<void>(), &module});  // the context owns it
}

device::Module& module_at(Call& call, const void* handle) {
  return *call.runtime.libraries.at(static_cast<cudaLibrary_t>(const_cast<void*>(handle)));
}

}  // namespace gridlock::api
