// Arithmetic on doubles that is not rounded to nearest. The variant is the rounding.
#include "services/directed_rounding.h"

#include <bit>
#include <cmath>
#include <tuple>

#include "services/family.h"

#pragma STDC FENV_ACCESS ON

namespace gridlock::services {
namespace {

template <class... Doubles>
void apply(abi::WarpCall& call, double (*operation)(Doubles...)) {
  const RoundingScope scope(call.variant);
  for (const unsigned lane : EachLane{call.lanes}) {
    size_t next = 0;
    const std::array operands{std::bit_cast<Doubles>(call.values[next++][lane])...};
    call.values[0][lane] = std::bit_cast<uint64_t>(std::apply(operation, operands));
  }
}

double add(double a, double b) { return a + b; }
double subtract(double a, double b) { return a - b; }
double multiply(double a, double b) { return a * b; }
double divide(double a, double b) { return a / b; }
double multiply_add(double a, double b, double c) { return std::fma(a, b, c); }
double square_root(double a) { return std::sqrt(a); }

template <auto Operation>
void directed(abi::WarpCall& call) {
  apply(call, Operation);
}

constexpr NamedService kServices[] = {
    {"directed_FloatAdd", directed<add>},           {"directed_FloatSubtract", directed<subtract>},
    {"directed_FloatMultiply", directed<multiply>}, {"directed_FloatDivide", directed<divide>},
    {"directed_FloatFma", directed<multiply_add>},  {"directed_FloatSqrt", directed<square_root>},
};

}  // namespace

Family directed_rounding_services() { return kServices; }

}  // namespace gridlock::services
