// fuzz_seeds FOLDER FORMS FILE...: fills FOLDER/{ptx,fatbin,elf} with small valid inputs. They are each FILE, the code
// inside it, and a kernel for each instruction of the conformance suite in the folder FORMS.
#include <set>
#include <span>

#include "binary/elf.h"
#include "binary/image.h"
#include "conformance/suite/forms.h"
#include "conformance/suite/kernel.h"
#include "support/digest.h"
#include "support/files.h"

namespace gridlock::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestSeed = 64 << 10;

void add(const fs::path& folder, std::string_view bytes) {
  const char* reader = binary::Elf::is_elf(bytes) ? "elf" : binary::is_fatbin(bytes) ? "fatbin" : "ptx";
  if (bytes.size() <= kLargestSeed) write_file_atomically(folder / reader / digest({bytes}), bytes);
}

void add_file(const fs::path& folder, const fs::path& file) {
  add(folder, read_file(file));
  for (const binary::Image& image : binary::images_in_file(file)) {
    for (const binary::Entry& entry : image.fatbin) add(folder, entry.contents());
  }
}

void add_forms(const fs::path& folder, const fs::path& forms) {
  std::set<std::string> seen;
  for (const std::string& form : conformance::read_forms(forms)) {
    const std::string name = form.substr(0, form.find_first_of(". "));
    if (seen.insert(name + form.substr(form.find(' '))).second) add(folder, conformance::make_kernel({form}).ptx);
  }
}

}  // namespace
}  // namespace gridlock::fuzz

int main(int argc, char** argv) {
  if (argc < 3) return EXIT_FAILURE;
  gridlock::fuzz::add_forms(argv[1], argv[2]);
  for (const char* file : std::span(argv + 3, argv + argc)) gridlock::fuzz::add_file(argv[1], file);
}
