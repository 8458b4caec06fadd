// Inputs, launches and plain CPU references for the kernels in kernels/.
#pragma once

#include "../../harness/harness.h"

namespace gridlock::bench {

inline Case make_saxpy(bool small) {
  const int n = small ? 65000 : 1000000, passes = small ? 1 : 300;
  Case c;
  Random random;
  Buffer x = c.input(random.floats(n, 0, 1)), y = c.output(random.floats(n, 0, 1));
  for (int p = 0; p < passes; ++p) c.launch({blocks(n, 256)}, {256}, {x, y, 0.5f, n});
  c.check = [=](const Case& done) {
    for (int i = 0; i < n; ++i)
      if (!near(done.result<float>(y)[i], done.initial<float>(y)[i] + 0.5 * passes * done.initial<float>(x)[i]))
        return false;
    return true;
  };
  return c;
}

inline Case matmul_case(int n) {
  Case c;
  Random random;
  Buffer a = c.input(random.floats(n * n, -1, 1)), b = c.input(random.floats(n * n, -1, 1));
  Buffer product = c.output(unset(n * n));
  c.launch({blocks(n, 16), blocks(n, 16)}, {16, 16}, {a, b, product, n});
  c.check = [=](const Case& done) {
    const float *left = done.initial<float>(a), *right = done.initial<float>(b);
    for (int i = 0; i < n; ++i) {
      std::vector<double> row(n);
      for (int k = 0; k < n; ++k)
        for (int j = 0; j < n; ++j) row[j] += double(left[i * n + k]) * right[k * n + j];
      for (int j = 0; j < n; ++j)
        if (!near(done.result<float>(product)[i * n + j], row[j])) return false;
    }
    return true;
  };
  return c;
}
inline Case make_matmul_tiled(bool small) { return matmul_case(small ? 64 : 768); }
inline Case make_matmul_naive(bool small) { return matmul_case(small ? 60 : 550); }

inline Case make_reduce(bool small) {
  const int n = small ? 16000 : 2000000, passes = small ? 1 : 8;
  Case c;
  Buffer in = c.input(Random().floats(n, 0, 1)), sums = c.output(unset(blocks(n, 256)));
  for (int p = 0; p < passes; ++p) c.launch({blocks(n, 256)}, {256}, {in, sums, n});
  c.check = [=](const Case& done) {
    for (int base = 0; base < n; base += 256) {
      double sum = 0;
      for (int i = base; i < std::min(n, base + 256); ++i) sum += done.initial<float>(in)[i];
      if (!near(done.result<float>(sums)[base / 256], sum)) return false;
    }
    return true;
  };
  return c;
}

inline Case make_scan(bool small) {
  const int n = small ? 16000 : 1000000, passes = small ? 1 : 12;
  Case c;
  Buffer in = c.input(Random().ints(n, 100)), out = c.output(std::vector<int>(n, -1));
  for (int p = 0; p < passes; ++p) c.launch({blocks(n, 256)}, {256}, {in, out, n});
  c.check = [=](const Case& done) {
    for (int i = 0, sum = 0; i < n; ++i) {
      sum = (i % 256 ? sum : 0) + done.initial<int>(in)[i];
      if (done.result<int>(out)[i] != sum) return false;
    }
    return true;
  };
  return c;
}

inline Case make_transpose(bool small) {
  const int n = small ? 256 : 1440, passes = small ? 1 : 40;
  Case c;
  Buffer in = c.input(Random().floats(n * n, 0, 1)), out = c.output(unset(n * n));
  for (int p = 0; p < passes; ++p) c.launch({blocks(n, 32), blocks(n, 32)}, {32, 8}, {in, out, n});
  c.check = [=](const Case& done) {
    for (int y = 0; y < n; ++y)
      for (int x = 0; x < n; ++x)
        if (done.result<float>(out)[x * n + y] != done.initial<float>(in)[y * n + x]) return false;
    return true;
  };
  return c;
}

inline Case make_stencil(bool small) {
  const int n = small ? 150 : 1000, steps = small ? 2 : 200;  // even: the result lands in `a`
  Case c;
  const std::vector<float> grid = Random().floats(n * n, 0, 100);
  Buffer a = c.output(grid), b = c.output(grid);
  for (int s = 0; s < steps; ++s) c.launch({blocks(n, 16), blocks(n, 16)}, {16, 16}, {s % 2 ? b : a, s % 2 ? a : b, n});
  c.check = [=](const Case& done) {
    std::vector<float> from = grid, to = grid;
    for (int s = 0; s < steps; ++s, from.swap(to))
      for (int y = 1; y < n - 1; ++y)
        for (int i = y * n + 1; i < y * n + n - 1; ++i)
          to[i] = 0.2f * (from[i] + from[i - 1] + from[i + 1] + from[i - n] + from[i + n]);
    for (int i = 0; i < n * n; ++i)
      if (!near(done.result<float>(a)[i], from[i])) return false;
    return true;
  };
  return c;
}

inline Case make_histogram(bool small) {
  const int n = small ? 65000 : 4000000, passes = small ? 1 : 4;
  Case c;
  Buffer data = c.input(Random().bytes(n));
  Buffer bins = c.output(std::vector<int>(256));
  for (int p = 0; p < passes; ++p) c.launch({small ? 16u : 480u}, {256}, {data, bins, n});
  c.check = [=](const Case& done) {
    std::vector<int> want(256);
    for (int i = 0; i < n; ++i) want[done.initial<unsigned char>(data)[i]] += passes;
    return done.result_is(bins, want);
  };
  return c;
}

inline Case make_nbody(bool small) {
  const int n = small ? 512 : 6144;
  const float softening = 0.01f;
  Case c;
  Buffer bodies = c.input(Random().floats(4 * n, 0, 10)), accel = c.output(unset(4 * n));
  c.launch({blocks(n, 256)}, {256}, {bodies, accel, softening, n});
  c.check = [=](const Case& done) {
    const float* p = done.initial<float>(bodies);
    for (int i = 0; i < n; ++i) {
      double want[4] = {};
      for (int j = 0; j < n; ++j) {
        double d[3], squared = softening;
        for (int k = 0; k < 3; ++k) {
          d[k] = double(p[4 * j + k]) - p[4 * i + k];
          squared += d[k] * d[k];
        }
        const double pull = p[4 * j + 3] / (squared * std::sqrt(squared));
        for (int k = 0; k < 3; ++k) want[k] += d[k] * pull;
      }
      for (int k = 0; k < 4; ++k)
        if (!near(done.result<float>(accel)[4 * i + k], want[k], 2e-3)) return false;
    }
    return true;
  };
  return c;
}

inline Case make_black_scholes(bool small) {
  const int n = small ? 16000 : 500000, passes = small ? 1 : 24;
  const float rate = 0.02f, volatility = 0.3f;
  Case c;
  Random random;
  Buffer spot = c.input(random.floats(n, 5, 30)), strike = c.input(random.floats(n, 1, 100));
  Buffer years = c.input(random.floats(n, 0.25f, 10)), call = c.output(unset(n)), put = c.output(unset(n));
  for (int p = 0; p < passes; ++p)
    c.launch({blocks(n, 256)}, {256}, {spot, strike, years, call, put, rate, volatility, n});
  c.check = [=](const Case& done) {
    auto cdf = [](double d) { return 0.5 * std::erfc(-d / std::sqrt(2.0)); };
    for (int i = 0; i < n; ++i) {
      const double s = done.initial<float>(spot)[i], x = done.initial<float>(strike)[i],
                   t = done.initial<float>(years)[i];
      const double spread = volatility * std::sqrt(t), discounted = x * std::exp(-rate * t);
      const double d1 = (std::log(s / x) + (rate + 0.5 * volatility * volatility) * t) / spread;
      const double want = s * cdf(d1) - discounted * cdf(d1 - spread);
      if (!near(done.result<float>(call)[i], want) || !near(done.result<float>(put)[i], want - s + discounted))
        return false;
    }
    return true;
  };
  return c;
}

inline Case make_mandelbrot(bool small) {
  const int n = small ? 64 : 1000, limit = 256;
  const float left = -2.0f, top = -1.25f, step = 2.5f / n;
  Case c;
  Buffer counts = c.output(std::vector<int>(n * n, -1));
  c.launch({blocks(n, 16), blocks(n, 16)}, {16, 16}, {counts, left, top, step, limit, n});
  c.check = [=](const Case& done) {
    int different = 0;
    for (int i = 0; i < n * n; ++i) {
      const int row = i / n, column = i % n;
      const float cx = left + column * step, cy = top + row * step;
      int count = 0;
      for (float x = 0, y = 0; count < limit && x * x + y * y <= 4; ++count) {
        const float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
      }
      const int got = done.result<int>(counts)[i];
      if (got < 0 || got > limit) return false;
      different += got != count;
    }
    // Fusing a multiply with an add is allowed, and changes counts on the set's edge.
    return different <= n * n / 100;
  };
  return c;
}

inline Case make_spmv(bool small) {
  const int rows = small ? 4000 : 100000, passes = small ? 1 : 30;
  Random random;
  std::vector<int> offsets{0}, indices;
  for (int row = 0; row < rows; ++row) {  // 4 to 28 entries, within 1000 of the diagonal
    for (int k = 4 + random.next() % 25; k > 0; --k)
      indices.push_back((row + rows - 1000 + random.next() % 2001) % rows);
    std::sort(indices.begin() + offsets.back(), indices.end());
    offsets.push_back(static_cast<int>(indices.size()));
  }
  Case c;
  Buffer starts = c.input(offsets), columns = c.input(indices), values = c.input(random.floats(indices.size(), -1, 1));
  Buffer x = c.input(random.floats(rows, -1, 1)), y = c.output(unset(rows));
  for (int p = 0; p < passes; ++p) c.launch({blocks(rows, 256)}, {256}, {starts, columns, values, x, y, rows});
  c.check = [=](const Case& done) {
    for (int row = 0; row < rows; ++row) {
      double sum = 0;
      for (int j = offsets[row]; j < offsets[row + 1]; ++j)
        sum += double(done.initial<float>(values)[j]) * done.initial<float>(x)[indices[j]];
      if (!near(done.result<float>(y)[row], sum)) return false;
    }
    return true;
  };
  return c;
}

}  // namespace gridlock::bench
