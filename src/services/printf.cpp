#include "services/printf.h"

#include <cstdio>
#include <string_view>

#include "services/access.h"
#include "support/numbers.h"

namespace gridlock::services {
namespace {

// As on a GPU, the host's printf does the formatting.
template <class T>
std::string host_format(const std::string& specification, T value) {
  const int length = std::snprintf(nullptr, 0, specification.c_str(), value);
  std::string text(std::max(length, 0), '\0');
  std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
  return text;
}

// One lane's call.
class Formatter {
 public:
  Formatter(abi::WarpCall& call, unsigned lane, uint64_t arguments) : call_(call), lane_(lane), next_(arguments) {}

  std::string format(std::string_view pattern) {
    rest_ = pattern;
    std::string text;
    while (!rest_.empty()) {
      text += take(rest_.find('%'));
      if (!rest_.empty()) text += convert();
    }
    return text;
  }

  [[nodiscard]] unsigned arguments_used() const { return used_; }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_any_of(std::string_view characters) { return take(rest_.find_first_not_of(characters)); }

  // Arguments are promoted as in C, and each is aligned to its size.
  template <class T>
  T argument() {
    const uint64_t address = round_up(next_, sizeof(T));
    next_ = address + sizeof(T);
    ++used_;
    return read<T>(call_, lane_, address);
  }

  std::string take_number() {
    if (!rest_.starts_with('*')) return std::string(take_any_of("0123456789"));
    take(1);
    return std::to_string(argument<int32_t>());
  }

  // %, flags, width and precision.
  std::string take_layout() {
    std::string layout(take(1));
    layout += take_any_of("#0- +");
    layout += take_number();
    if (!rest_.starts_with('.')) return layout;
    take(1);
    const std::string precision = take_number();
    return precision.starts_with('-') ? layout : layout + '.' + precision;
  }

  std::string convert() {
    const char* start = rest_.begin();
    const std::string layout = take_layout();
    const std::string size(take_any_of("hlLzjt"));
    const char letter = rest_.empty() ? '\0' : take(1)[0];
    const auto is_one_of = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };

    if (is_one_of("diouxX")) {
      if (size.empty() || size == "h" || size == "hh") return host_format(layout + size + letter, argument<int32_t>());
      return host_format(layout + "ll" + letter, argument<long long>());
    }
    if (is_one_of("fFeEgGaA")) return host_format(layout + letter, argument<double>());
    if (letter == 'c') return host_format(layout + letter, argument<int32_t>());
    if (letter == 'p') return host_format(layout + letter, argument<void*>());
    if (letter == 's') return host_format(layout + letter, string_argument(layout).c_str());
    return letter == '%' ? "%" : std::string(start, rest_.begin());
  }

  // With a precision, the text need not end in a NUL.
  std::string string_argument(const std::string& layout) {
    const auto address = argument<uint64_t>();
    if (address == 0) return "(null)";
    const size_t dot = layout.find('.');
    return read_string(call_, lane_, address,
                       dot == std::string::npos ? dot : std::strtoul(&layout[dot + 1], nullptr, 10));
  }

  abi::WarpCall& call_;
  unsigned lane_;
  uint64_t next_;
  unsigned used_ = 0;
  std::string_view rest_;
};

}  // namespace

std::string read_string(abi::WarpCall& call, unsigned lane, uint64_t address, size_t longest) {
  std::string text;
  while (text.size() < longest) {
    const char next = read<char>(call, lane, address + text.size());
    if (next == '\0') break;
    text += next;
  }
  return text;
}

void print_formatted(abi::WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const uint64_t format = call.values[0][lane];
    if (format == 0) {
      call.values[0][lane] = ~uint32_t{0};
      continue;
    }
    Formatter formatter(call, lane, call.values[1][lane]);
    call.print(abi::WarpCall::Stream::kOutput, formatter.format(read_string(call, lane, format)));
    call.values[0][lane] = formatter.arguments_used();
  }
}

}  // namespace gridlock::services
