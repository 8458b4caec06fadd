#include "conformance/suite/bounds.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "conformance/suite/forms.h"
#include "conformance/suite/operands.h"

namespace gridlock::conformance {
namespace {

using Real = long double;

bool has(const std::string& form, const char* text) { return form.find(text) != std::string::npos; }

Real decode(FloatFormat format, uint64_t bits, bool flushes = false) {
  const uint64_t size = bits & (format.sign() - 1);
  const int exponent = std::max(1, static_cast<int>(size >> format.fraction_bits));
  const uint64_t digits = size - (exponent - 1) * format.smallest_normal();
  Real number = std::ldexp(static_cast<Real>(digits), exponent - format.bias() - format.fraction_bits);
  if (size >= format.infinity()) number = size == format.infinity() ? INFINITY : NAN;
  if (flushes && size < format.smallest_normal()) number = 0;
  return (bits & format.sign()) != 0 ? -number : number;
}

Real last_place(FloatFormat format, Real value) {
  return std::ldexp(1.0L, std::max(std::ilogb(value), 1 - format.bias()) - format.fraction_bits);
}

struct Estimate {
  Real exact = 0;
  Real absolute = 0;
  Real relative = 0;
  Real places = 0;
};

Real trigonometric_error(Real angle) {
  const Real half_turns = std::abs(angle) / std::numbers::pi;
  return half_turns <= 2 ? std::exp2(-20.5) : (half_turns <= 100 ? std::exp2(-14.7) : 2);
}

// The formats of 16 bits are held to the correctly rounded result, which is closer than the manual asks.
Estimate estimate(const std::string& name, Real a, Real b) {
  if (name == "div") return {.exact = a / b, .places = 2};
  if (name == "rcp") return {.exact = 1 / a, .places = 1};
  if (name == "sqrt") return {.exact = std::sqrt(a), .relative = 0x1p-23};
  if (name == "rsqrt") return {.exact = 1 / std::sqrt(a), .relative = std::exp2(-22.9)};
  if (name == "sin") return {.exact = std::sin(a), .absolute = trigonometric_error(a)};
  if (name == "cos") return {.exact = std::cos(a), .absolute = trigonometric_error(a)};
  if (name == "lg2") return {.exact = std::log2(a), .absolute = 0x1p-22, .relative = 0x1p-22};
  if (name == "ex2") return {.exact = std::exp2(a), .places = 2.5};
  return {.exact = std::tanh(a), .relative = 0x1p-11};
}

Real allowed_error(const std::string& form, FloatFormat format, const Estimate& estimate) {
  const Real place = last_place(format, estimate.exact);
  if (format.bits() == 16) return 0.51 * place;
  if (format.bits() == 64) return has(form, ".ftz") ? 0x1p-19 * std::abs(estimate.exact) : 2 * place;
  return std::max({estimate.absolute, estimate.relative * std::abs(estimate.exact), estimate.places * place});
}

}  // namespace

bool is_approximate(const std::string& form) {
  return has(form, ".approx") || has(form, ".full") || (has(form, "real_") && !has(form, "f64"));
}

bool is_within_bounds(const std::string& form, std::span<const uint64_t> inputs, uint64_t result, uint64_t recorded) {
  const std::string kind = parse_form(form).results()[0];
  const bool is_pair = kind.ends_with("x2") || kind == "real_f16";
  const FloatFormat format = *float_format(kind.substr(0, kind.find('x')).substr(kind.find('_') + 1));
  for (unsigned shift = 0; shift <= (is_pair ? 16 : 0); shift += 16) {
    if ((((result ^ recorded) >> shift) & low_bits(format.bits())) == 0) continue;
    const Real ours = decode(format, result >> shift);
    const Real theirs = decode(format, recorded >> shift);
    if (!std::isfinite(ours) || !std::isfinite(theirs)) return false;
    if (has(form, "mma")) {
      // The manual promises only the accumulator's precision. Each sum has up to 17 terms, mostly below 1.
      if (std::abs(ours - theirs) > last_place(format, 16)) return false;
      continue;
    }
    const auto input = [&](uint64_t bits) { return decode(format, bits >> shift, has(form, ".ftz")); };
    const Estimate expected = estimate(form.substr(0, form.find('.')), input(inputs.front()), input(inputs.back()));
    if (ours == 0 && expected.exact == 0 && std::signbit(ours) != std::signbit(expected.exact)) return false;
    if (!(std::abs(ours - expected.exact) <= allowed_error(form, format, expected))) return false;
  }
  return true;
}

}  // namespace gridlock::conformance
