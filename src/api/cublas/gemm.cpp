#include "api/cublas/gemm.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>
#include <numbers>

#include "api/call.h"
#include "binary/symbols.h"
#include "support/error.h"
#include "support/host_blas.h"

namespace gridlock::api {
namespace {

// Fortran's calling convention, with the lengths of the two texts last.
using Routine = void (*)(const char*, const char*, const int* m, const int* n, const int* k, const void* alpha,
                         const void* a, const int*, const void* b, const int*, const void* beta, void* c, const int*,
                         size_t, size_t);

// A type that BLAS lacks is widened to double, and rounded once at the end.
struct Element {
  cudaDataType type;
  int64_t bytes;
  const char* routine = nullptr;
  double (*widen)(const std::byte*) = nullptr;
  void (*narrow)(std::byte*, double) = nullptr;
};

struct Bfloat {
  explicit Bfloat(double value) {
    const auto wide = std::bit_cast<uint32_t>(static_cast<float>(value));
    bits = std::isnan(value) ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  explicit operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

template <class T>
constexpr Element real(cudaDataType type, const char* routine = nullptr) {
  return {type, sizeof(T), routine,
          [](const std::byte* from) { return static_cast<double>(*reinterpret_cast<const T*>(from)); },
          [](std::byte* to, double value) { *reinterpret_cast<T*>(to) = static_cast<T>(value); }};
}

constexpr Element kElements[] = {
    real<float>(CUDA_R_32F, "sgemm_"), real<double>(CUDA_R_64F, "dgemm_"),
    real<_Float16>(CUDA_R_16F),        real<Bfloat>(CUDA_R_16BF),
    real<int8_t>(CUDA_R_8I),           real<int32_t>(CUDA_R_32I),
    {CUDA_C_32F, 8, "cgemm_"},         {CUDA_C_64F, 16, "zgemm_"},
};

const Element& element_of(cudaDataType type) {
  const Element* found = std::ranges::find(kElements, type, &Element::type);
  if (found == std::end(kElements))
    throw Unsupported(fmt::format("a GEMM of cudaDataType {} is not implemented", int{type}));
  return *found;
}

Routine host_routine(const char* name) {
  static void* const library = dlopen(kHostBlas, RTLD_LAZY | RTLD_LOCAL);
  void* routine = library != nullptr ? dlsym(library, name) : nullptr;
  if (routine == nullptr)
    throw Unsupported(fmt::format("cuBLAS needs {} on this machine; {}", kHostBlas, kHostBlasFix));
  return reinterpret_cast<Routine>(routine);
}

// One matrix, as it is stored.
struct View {
  const Element* element;
  int64_t rows;
  int64_t columns;
  int64_t pitch;
  std::byte* data = nullptr;

  [[nodiscard]] uint64_t bytes() const {
    return rows * columns == 0 ? 0 : ((columns - 1) * pitch + rows) * element->bytes;
  }
  // Calls visit(index, row, address) for each element, column by column.
  void for_each(auto visit) const {
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t row = 0; row < rows; ++row)
        visit(column * rows + row, row, data + (column * pitch + row) * element->bytes);
    }
  }
};

View view_of(const Gemm::Matrix& matrix, int64_t rows, int64_t columns, Gemm::Operation operation = {}) {
  require(operation <= Gemm::Operation::kConjugated);
  if (operation != Gemm::Operation::kPlain) std::swap(rows, columns);
  require(rows >= 0 && columns >= 0 && matrix.pitch >= std::max<int64_t>(rows, 1));
  if (std::max(columns, matrix.pitch) > std::numeric_limits<int>::max()) throw Unsupported("a GEMM with 64-bit sizes");
  return {&element_of(matrix.type), rows, columns, matrix.pitch};
}

double activated(double value, Gemm::Activation activation) {
  if (activation == Gemm::Activation::kRelu) return std::max(value, 0.0);
  if (activation != Gemm::Activation::kGelu) return value;
  // cuBLASLt's GELU is the approximation by tanh.
  return value / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (value + 0.044715 * value * value * value)));
}

struct OutOfBounds {
  const char* operand;
  uint64_t address;
  uint64_t bytes;
};

class Product {
 public:
  Product(device::Context& context, const Gemm& gemm)
      : context_(context),
        gemm_(gemm),
        a_(view_of(gemm.a, gemm.m, gemm.k, gemm.operations[0])),
        b_(view_of(gemm.b, gemm.k, gemm.n, gemm.operations[1])),
        c_(view_of(gemm.c, gemm.m, gemm.n)),
        d_(view_of(output(), gemm.m, gemm.n)),
        bias_(gemm.bias ? view_of(*gemm.bias, gemm.m, 1) : View{}),
        scalar_(element_of(gemm.scalar)) {
    require(gemm.batch >= 0 && gemm.alpha != nullptr && gemm.beta != nullptr);
    const auto all = {a_.element, b_.element, c_.element, d_.element, &scalar_};
    const bool is_plain = !gemm.d && !gemm.bias && gemm.activation == Gemm::Activation::kNone;
    direct_ = is_plain && scalar_.routine != nullptr && std::ranges::count(all, &scalar_) == std::ssize(all);
    if (!direct_ && std::ranges::count(all, nullptr, &Element::widen) > 0)
      throw Unsupported("a GEMM of mixed complex types");
    routine_ = host_routine(direct_ ? scalar_.routine : "dgemm_");
    if (!gemm.scalars_on_device) take_scalars(gemm.alpha, gemm.beta);
  }

  [[nodiscard]] const Gemm::Matrix& output() const { return gemm_.d ? *gemm_.d : gemm_.c; }

  // Of `count` matrices of the output, from `address` on.
  [[nodiscard]] device::Box result(uint64_t address, uint64_t count) const {
    const auto bytes = [&](int64_t elements) -> uint64_t { return elements * d_.element->bytes; };
    return {address, bytes(d_.rows), static_cast<uint64_t>(d_.columns), count, bytes(d_.pitch), bytes(output().stride)};
  }

  // Ends at the first stray pointer, which the product itself reports.
  [[nodiscard]] std::vector<device::Box> indirect_results() const {
    std::vector<device::Box> results;
    try {
      for (int64_t index = 0; index < gemm_.batch; ++index) {
        const uint64_t address = address_of("C", c_, gemm_.c, index);
        if (storage_of("C", address, c_.bytes()) != nullptr) results.push_back(result(address, 1));
      }
    } catch (const OutOfBounds&) {
      return results;
    }
    return results;
  }

  void operator()() {
    try {
      if (gemm_.scalars_on_device) {
        take_scalars(storage_of("alpha", to_address(gemm_.alpha), scalar_.bytes),
                     storage_of("beta", to_address(gemm_.beta), scalar_.bytes));
      }
      for (int64_t index = 0; index < gemm_.batch && c_.bytes() > 0; ++index) {
        locate("A", a_, gemm_.a, index);
        locate("B", b_, gemm_.b, index);
        locate(gemm_.d ? "D" : "C", d_, output(), index);
        if (reads_c()) locate("C", c_, gemm_.c, index);
        if (gemm_.bias) locate("the bias", bias_, *gemm_.bias, index);
        direct_ ? call_blas(alpha_.data(), a_, b_, beta_.data(), d_) : multiply_widened();
      }
    } catch (const OutOfBounds& stray) {
      report_stray(stray);
    }
  }

 private:
  [[nodiscard]] bool reads_c() const { return !direct_ && scalar_.widen(beta_.data()) != 0; }

  void take_scalars(const void* alpha, const void* beta) {
    std::memcpy(alpha_.data(), alpha, scalar_.bytes);
    std::memcpy(beta_.data(), beta, scalar_.bytes);
  }

  std::byte* storage_of(const char* operand, uint64_t address, uint64_t bytes) const {
    if (bytes == 0) return nullptr;
    const std::optional<memory::Region> region = context_.memory().resolve(address);
    if (!region || bytes > region->address + region->bytes - address) throw OutOfBounds{operand, address, bytes};
    return region->storage + (address - region->address);
  }

  uint64_t address_of(const char* operand, const View& view, const Gemm::Matrix& matrix, int64_t index) const {
    uint64_t address = to_address(matrix.start) + index * matrix.stride * view.element->bytes;
    if (gemm_.indirect)
      std::memcpy(&address, storage_of(operand, address + index * sizeof address, sizeof address), sizeof address);
    return address;
  }

  void locate(const char* operand, View& view, const Gemm::Matrix& matrix, int64_t index) const {
    view.data = storage_of(operand, address_of(operand, view, matrix, index), view.bytes());
  }

  void call_blas(const void* alpha, const View& a, const View& b, const void* beta, const View& c) const {
    static std::mutex mutex;  // a serial BLAS need not be re-entrant
    const std::lock_guard guard(mutex);
    const auto letter = [&](size_t side) { return &"NTC"[static_cast<size_t>(gemm_.operations[side])]; };
    const auto narrow = [](auto... wide) { return std::array{static_cast<int>(wide)...}; };
    const auto [m, n, k, a_pitch, b_pitch, c_pitch] = narrow(gemm_.m, gemm_.n, gemm_.k, a.pitch, b.pitch, c.pitch);
    routine_(letter(0), letter(1), &m, &n, &k, alpha, a.data, &a_pitch, b.data, &b_pitch, beta, c.data, &c_pitch, 1, 1);
  }

  static View widened(const View& view, std::vector<double>& into) {
    into.resize(view.rows * view.columns);
    if (view.data != nullptr)
      view.for_each([&](size_t index, int64_t, std::byte* at) { into[index] = view.element->widen(at); });
    return {nullptr, view.rows, view.columns, std::max<int64_t>(view.rows, 1),
            reinterpret_cast<std::byte*>(into.data())};
  }

  void multiply_widened() const {
    std::vector<double> a;
    std::vector<double> b;
    std::vector<double> c;
    const double alpha = scalar_.widen(alpha_.data());
    const double beta = scalar_.widen(beta_.data());
    call_blas(&alpha, widened(a_, a), widened(b_, b), &beta, widened(c_, c));
    std::vector<double> bias;
    widened(bias_, bias);
    d_.for_each([&](size_t index, int64_t row, std::byte* at) {
      d_.element->narrow(at, activated(gemm_.bias ? c[index] + bias[row] : c[index], gemm_.activation));
    });
  }

  void report_stray(const OutOfBounds& stray) const {
    context_.sink().finding(
        {.cause = report::Cause::kOutOfBounds,
         .message = fmt::format("a cuBLAS product needs {} bytes for {}, from {}", stray.bytes, stray.operand,
                                context_.memory().describe(stray.address)),
         .facts = {{"called in", binary::host_place(site_).text()}},
         .help = {"cuBLAS takes device pointers to column-major matrices. Check the sizes and leading dimensions."}});
  }

  device::Context& context_;
  Gemm gemm_;
  View a_;
  View b_;
  View c_;
  View d_;
  View bias_;
  const Element& scalar_;
  bool direct_ = false;
  Routine routine_ = nullptr;
  alignas(16) std::array<std::byte, 16> alpha_{};
  alignas(16) std::array<std::byte, 16> beta_{};
  const void* site_ = device::current_call().site;
};

}  // namespace

uint64_t bytes_of(cudaDataType type) { return element_of(type).bytes; }

device::Computation plan(device::Context& context, const Gemm& gemm) {
  const Product product(context, gemm);
  if (gemm.indirect) return {{.run = product, .find_targets = [product] { return product.indirect_results(); }}};
  const device::Box result = product.result(to_address(product.output().start), gemm.batch);
  if (result.width == 0 || result.rows() == 0) return {{.run = product}};
  const uint64_t span = result.row(result.rows() - 1) + result.width - result.address;
  return {{.run = product, .writes = {result.address, span}, .to = result}};
}

}  // namespace gridlock::api
