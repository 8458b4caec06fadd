#include "conformance/suite/operands.h"

#include <algorithm>
#include <array>
#include <map>
#include <random>

namespace gridlock::conformance {
namespace {

using Random = std::mt19937_64;  // the standard fixes its output, unlike that of the distributions
constexpr unsigned kEdges = 32;
constexpr unsigned kNoEdge = kEdges;

uint64_t power(FloatFormat format, int64_t exponent) {
  return std::clamp<int64_t>(exponent + format.bias(), 0, 2 * format.bias()) << format.fraction_bits;
}

uint64_t integer_edge(unsigned bits, unsigned edge) {
  const uint64_t top = uint64_t{1} << (bits - 1);
  const uint64_t half = uint64_t{1} << (bits / 2);
  const std::array<uint64_t, kEdges> edges = {
      0,    1,    2,    3,       7,       8,        15,         16,
      31,   32,   33,   63,      64,      127,      128,        255,
      256,  top,  ~top, top + 1, top - 2, half,     half - 1,   half / 2,
      ~0UL, ~1UL, ~7UL, ~127UL,  ~128UL,  ~0UL / 3, ~0UL << 23, 0x807f01ff80ff7f01};
  return edges[edge];
}

uint64_t float_edge(FloatFormat format, unsigned edge) {
  const uint64_t unit = uint64_t{1} << format.fraction_bits;
  const uint64_t one = power(format, 0);
  const uint64_t infinity = format.sign() - unit;
  const std::array<uint64_t, 20> magnitudes = {0, 1, unit - 1, unit, one, one - 1, one - unit, one + unit + unit / 4,
                                               infinity - 1, infinity, infinity + unit / 2 + 5, infinity + 3,
                                               // The rest are only positive.
                                               unit + 1, 2 * unit - 1, one + 1, one + unit / 2, one + unit,
                                               infinity - unit, format.sign() - 1, format.sign() - 9};
  return edge < magnitudes.size() ? magnitudes[edge] : magnitudes[edge - magnitudes.size()] | format.sign();
}

// Random bits, which often end in a pattern that makes a rounding a tie or nearly one.
uint64_t tricky_bits(unsigned bits, Random& random) {
  const uint64_t head = random();
  const uint64_t tail = low_bits(1 + random() % bits);
  const uint64_t tie = tail / 2 + 1;
  const std::array<uint64_t, 7> endings = {head, head, 0, tail, tie, tie + 1, tie - 1};
  return ((head & ~tail) | (endings[random() % endings.size()] & tail)) & low_bits(bits);
}

uint64_t random_integer(unsigned bits, Random& random) {
  const unsigned length = random() % 2 == 0 ? bits : 1 + random() % bits;
  const uint64_t magnitude = tricky_bits(length, random);
  return random() % 4 == 0 ? -magnitude : magnitude;
}

// Exponents cluster where some format or integer type begins or ends.
uint64_t random_float(FloatFormat format, Random& random) {
  constexpr std::array kLandmarks = {0,  0,  0,   0,  1,  2,   5,   8,   15,   23,   31,
                                     52, 63, 127, -5, -9, -15, -24, -63, -126, -133, -149};
  const uint64_t choice = random() % (kLandmarks.size() + 4);
  const int64_t near = static_cast<int64_t>(random() % 5) - 2;
  const int64_t anywhere = static_cast<int64_t>(random() % (2 * format.bias() + 1)) - format.bias();
  int64_t exponent = choice < kLandmarks.size() ? kLandmarks[choice] + near : anywhere;
  if (choice == kLandmarks.size()) exponent = near - format.bias();
  if (std::abs(exponent) > format.bias() + 2) exponent = anywhere;
  const uint64_t sign = random() & format.sign();
  return sign | power(format, exponent) | tricky_bits(format.fraction_bits, random);
}

uint64_t whole_number(FloatFormat format, Random& random) {
  const uint64_t half = uint64_t{1} << (format.fraction_bits - 1);
  const std::array<uint64_t, 5> magnitudes = {0, power(format, 0), power(format, 1), power(format, 1) + half,
                                              power(format, 2)};
  const uint64_t sign = random() & format.sign();
  return sign | magnitudes[random() % magnitudes.size()];
}

uint64_t real_number(FloatFormat format, Random& random) {
  const uint64_t sign_and_fraction = random() & (format.sign() | low_bits(format.fraction_bits));
  return sign_and_fraction | power(format, -static_cast<int64_t>(random() % 4));
}

uint64_t fill_register(unsigned element_bits, auto element) {
  uint64_t packed = 0;
  for (unsigned shift = 0; shift < 32; shift += element_bits) packed |= uint64_t{element()} << shift;
  return packed;
}

uint64_t matrix_operand(const std::string& kind, Random& random) {
  const FloatFormat format = *float_format(kind.substr(kind.find('_') + 1));
  const auto number = kind.starts_with("whole") ? whole_number : real_number;
  const uint64_t ignored = kind.ends_with("tf32") ? random() & low_bits(13) : 0;
  return ignored | fill_register(format.bits(), [&] { return number(format, random); });
}

uint64_t operand(const std::string& kind, unsigned edge, Random& random) {
  if (kind == "bits") return random();
  if (kind == "pred") return random() % 2;
  if (kind == "lane") return random() % 32;
  if (kind == "count") return random() % (edge == kNoEdge ? 66 : 256);
  if (kind == "two_of_four")
    return fill_register(4, [&] { return std::array{4U, 8U, 9U, 12U, 13U, 14U}[random() % 6]; });
  if (kind == "one_of_two") return fill_register(4, [&] { return random() % 2 == 0 ? 4U : 14U; });
  if (kind.find('_') != std::string::npos) return matrix_operand(kind, random);
  if (kind.ends_with("x2")) {
    const std::string element = kind.substr(0, kind.size() - 2);
    const uint64_t low = operand(element, edge, random) & 0xffff;
    return low | (operand(element, edge == kNoEdge ? edge : kEdges - 1 - edge, random) << 16);
  }
  if (const auto format = float_format(kind)) {
    return edge == kNoEdge ? random_float(*format, random) : float_edge(*format, edge);
  }
  const unsigned bits = 8 * register_bytes(kind);
  return edge == kNoEdge ? random_integer(bits, random) : integer_edge(bits, edge);
}

unsigned edge_of(unsigned index, unsigned position, Random& random) {
  if (index % 4 != 0) return kNoEdge;
  if (position > 1) return random() % kEdges;
  const unsigned pair = index / 4;
  return (position == 0 ? pair : pair + pair / kEdges) % kEdges;
}

}  // namespace

std::optional<FloatFormat> float_format(const std::string& type) {
  static const std::map<std::string, FloatFormat> formats = {{"f16", kHalf},    {"bf16", kBfloat}, {"f32", kSingle},
                                                             {"tf32", kSingle}, {"f64", kDouble},  {"e4m3", kE4m3},
                                                             {"e5m2", kE5m2}};
  const auto found = formats.find(type);
  return found == formats.end() ? std::nullopt : std::optional(found->second);
}

unsigned register_bytes(const std::string& kind) {
  if (kind.ends_with("64")) return 8;
  const bool is_short = kind == "pred" || kind.ends_with("16") || kind.ends_with("8");
  return is_short && kind.find('_') == std::string::npos ? 2 : 4;
}

const std::vector<uint64_t>& operands(const std::string& kind, unsigned position) {
  static std::map<std::pair<std::string, unsigned>, std::vector<uint64_t>> made;
  std::vector<uint64_t>& values = made[{kind, position}];
  if (values.empty()) {
    Random random(position);
    const uint64_t mask = low_bits(8 * register_bytes(kind));
    for (unsigned i = 0; i < kMostCases; ++i) {
      values.push_back(operand(kind, edge_of(i, position, random), random) & mask);
    }
  }
  return values;
}

}  // namespace gridlock::conformance
