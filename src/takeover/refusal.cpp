#include "takeover/refusal.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <mutex>
#include <set>

#include "binary/symbols.h"
#include "session/journal.h"
#include "takeover/closed_libraries.h"

namespace gridlock::takeover {
namespace {

constexpr std::array<uint8_t, 2> kLoadTarget{0x48, 0xB8};  // movabs $target, %rax
constexpr std::array<uint8_t, 2> kCallTarget{0xFF, 0xD0};  // call *%rax
constexpr size_t kCallEnd = kLoadTarget.size() + sizeof(uint64_t) + kCallTarget.size();

bool first_time(const void* function) {
  static std::mutex mutex;
  static auto& seen = *new std::set<const void*>;
  const std::lock_guard guard(mutex);
  return seen.insert(function).second;
}

// The call tells which function it was made from. Its return address becomes an argument, so that the function's own
// caller gets the result.
__attribute__((naked)) void enter_refusal() { asm("pop %rdi\njmp gridlock_refuse_call"); }

}  // namespace

extern "C" __attribute__((used)) int gridlock_refuse_call(const char* after_call) {
  Dl_info function{};
  dladdr(after_call - kCallEnd, &function);
  const ClosedLibrary& library = *closed_library_at(function.dli_fname);
  if (!first_time(function.dli_saddr)) return library.refusal;

  const binary::HostPlace place = binary::host_place(__builtin_return_address(0));
  report::Finding finding{
      .cause = report::Cause::kUnsupported,
      .message = fmt::format("{} is not implemented: {} is closed, and gridlock cannot run its kernels",
                             function.dli_sname, library.title),
      .help = {"of the closed libraries, only cuBLAS's and cuBLASLt's products run. Test your own kernels without this "
               "call."}};
  if (place.where.file.empty()) {
    finding.facts.push_back({"called in", place.text()});
  } else {
    finding.labels.push_back({place.where, "this call fails"});
  }
  session::Journal::instance().finding(finding);
  return library.refusal;
}

std::array<char, kJumpSize> refusing_code() {
  const auto target = reinterpret_cast<uint64_t>(&enter_refusal);
  std::array<char, kJumpSize> code{};
  std::memcpy(code.data(), kLoadTarget.data(), kLoadTarget.size());
  std::memcpy(&code[kLoadTarget.size()], &target, sizeof target);
  std::memcpy(&code[kCallEnd - kCallTarget.size()], kCallTarget.data(), kCallTarget.size());
  return code;
}

}  // namespace gridlock::takeover
