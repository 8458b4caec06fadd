// Inputs, launches and plain CPU references for the kernels in kernels/.
#pragma once

#include "../../harness/harness.h"

namespace gridlock::bench {

inline Case make_bitonic(bool small) {
  const int n = 512 * (small ? 16 : 4000);
  Case c;
  const std::vector<int> keys = Random().ints(n, 1 << 30);
  Buffer in = c.input(keys), out = c.output(std::vector<int>(n, -1));
  c.launch({blocks(n, 512)}, {256}, {in, out});
  c.check = [=](const Case& done) {
    std::vector<int> want = keys;
    for (auto run = want.begin(); run != want.end(); run += 512) std::sort(run, run + 512);
    return done.result_is(out, want);
  };
  return c;
}

inline Case make_conv2d(bool small) {
  const int n = small ? 100 : 1000, passes = small ? 1 : 12;
  Case c;
  Random random;
  const std::vector<float> image = random.floats(n * n, 0, 1), weights = random.floats(25, -1, 1);
  Buffer in = c.input(image), filter = c.input(weights), out = c.output(unset(n * n));
  for (int p = 0; p < passes; ++p) c.launch({blocks(n, 16), blocks(n, 16)}, {16, 16}, {in, filter, out, n});
  c.check = [=](const Case& done) {
    std::vector<double> want(n * n);
    for (int i = 0; i < n * n; ++i) {
      for (int k = 0; k < 25; ++k) {
        const int x = i % n + k % 5 - 2, y = i / n + k / 5 - 2;
        if (x >= 0 && x < n && y >= 0 && y < n) want[i] += weights[k] * image[y * n + x];
      }
    }
    return done.result_near<float>(out, want);
  };
  return c;
}

inline Case make_softmax(bool small) {
  const int rows = small ? 16 : 1000, width = 1000, passes = small ? 1 : 6;
  Case c;
  const std::vector<float> logits = Random().floats(rows * width, -5, 5);
  Buffer in = c.input(logits), out = c.output(unset(rows * width));
  for (int p = 0; p < passes; ++p) c.launch({blocks(rows, 1)}, {128}, {in, out, width});
  c.check = [=](const Case& done) {
    for (int row = 0; row < rows * width; row += width) {
      double sum = 0;
      for (int i = row; i < row + width; ++i) sum += std::exp(logits[i]);
      for (int i = row; i < row + width; ++i)
        if (!near(done.result<float>(out)[i] * sum / std::exp(logits[i]), 1)) return false;
    }
    return true;
  };
  return c;
}

inline Case make_bfs(bool small) {
  const int n = small ? 4000 : 1000000;
  Random random;
  std::vector<int> offsets{0};
  for (int vertex = 0; vertex < n; ++vertex) offsets.push_back(offsets.back() + 2 + random.next() % 9);
  const std::vector<int> edges = random.ints(offsets.back(), n);
  std::vector<int> unvisited(n, -1);
  unvisited[0] = 0;

  std::vector<int> want = unvisited, queue{0};
  for (size_t head = 0; head < queue.size(); ++head) {
    const int vertex = queue[head];
    for (int edge = offsets[vertex]; edge < offsets[vertex + 1]; ++edge) {
      if (want[edges[edge]] >= 0) continue;
      want[edges[edge]] = want[vertex] + 1;
      queue.push_back(edges[edge]);
    }
  }

  Case c;
  Buffer starts = c.input(offsets), targets = c.input(edges), levels = c.output(unvisited);
  for (int level = 0; level <= want[queue.back()]; ++level)
    c.launch({blocks(n, 256)}, {256}, {starts, targets, levels, level, n});
  c.check = [=](const Case& done) { return done.result_is(levels, want); };
  return c;
}

inline Case make_wavefront(bool small) {
  const int tiles = small ? 4 : 128, n = 32 * tiles, pitch = n + 1;
  Random random;
  const std::vector<int> letters = random.ints(2 * n, 4);
  const std::vector<unsigned char> first(letters.begin(), letters.begin() + n),
      second(letters.begin() + n, letters.end());
  std::vector<int> borders(pitch * pitch, -1);
  for (int i = 0; i <= n; ++i) borders[i] = borders[i * pitch] = i;
  Case c;
  Buffer a = c.input(first), b = c.input(second), table = c.output(borders);
  for (int diagonal = 0; diagonal < 2 * tiles - 1; ++diagonal) {
    const int low = std::max(0, diagonal - tiles + 1), high = std::min(diagonal, tiles - 1);
    c.launch({blocks(high - low + 1, 1)}, {32}, {a, b, table, diagonal, low, n});
  }
  c.check = [=](const Case& done) {
    std::vector<int> want = borders;
    for (int y = 0; y < n; ++y) {
      for (int x = 0; x < n; ++x) {
        const int i = y * pitch + x;
        want[i + pitch + 1] = std::min({want[i] + (first[y] != second[x]), want[i + 1] + 1, want[i + pitch] + 1});
      }
    }
    return done.result_is(table, want);
  };
  return c;
}

inline Case make_heat3d(bool small) {
  const int n = small ? 22 : 90, steps = small ? 2 : 60;  // even: the result lands in `a`
  Case c;
  const std::vector<double> grid = Random().doubles(n * n * n, 0, 100);
  Buffer a = c.output(grid), b = c.output(grid);
  for (int s = 0; s < steps; ++s)
    c.launch({blocks(n, 8), blocks(n, 8), blocks(n, 4)}, {8, 8, 4}, {s % 2 ? b : a, s % 2 ? a : b, n});
  c.check = [=](const Case& done) {
    std::vector<double> from = grid, to = grid;
    for (int s = 0; s < steps; ++s, from.swap(to))
      for (int z = 1; z < n - 1; ++z)
        for (int y = 1; y < n - 1; ++y)
          for (int x = 1, i = (z * n + y) * n + 1; x < n - 1; ++x, ++i)
            to[i] = 0.4 * from[i] +
                    0.1 * (from[i - 1] + from[i + 1] + from[i - n] + from[i + n] + from[i - n * n] + from[i + n * n]);
    return done.result_near<double>(a, from, 1e-12);
  };
  return c;
}

inline Case make_particles(bool small) {
  struct Particle {
    float position[3], velocity[3], drag;
  };
  const int n = small ? 4050 : 200050, steps = small ? 8 : 100;
  const float dt = 1.0f / 64;
  Case c;
  Buffer all = c.output(Random().floats(7 * n, 0, 1));
  for (int s = 0; s < steps; ++s) c.launch({blocks(n, 100)}, {100}, {all, dt, n});
  c.check = [=](const Case& done) {
    int different = 0;
    for (int i = 0; i < n; ++i) {
      Particle p = done.initial<Particle>(all)[i];
      for (int s = 0; s < steps; ++s) {
        for (int k = 0; k < 3; ++k) {
          p.velocity[k] = p.velocity[k] * (1 - p.drag * dt) - (k == 2 ? 8 * dt : 0);
          p.position[k] += p.velocity[k] * dt;
        }
        if (p.position[2] < 0) p.velocity[2] = -p.velocity[2];
        p.position[2] = std::fabs(p.position[2]);
      }
      const Particle& got = done.result<Particle>(all)[i];
      const auto close = [](float x, float y) { return near(x, y); };
      different += !std::equal(p.position, p.position + 3, got.position, close) ||
                   !std::equal(p.velocity, p.velocity + 3, got.velocity, close);
    }
    // Fusing a multiply with an add is allowed, and can move a bounce to the next step.
    return different <= n / 10000;
  };
  return c;
}

inline Case make_median(bool small) {
  const int n = small ? 101 : 1001;
  Case c;
  const std::vector<unsigned char> image = Random().bytes(n * n);
  Buffer in = c.input(image), out = c.output(std::vector<unsigned char>(n * n));
  c.launch({blocks(n, 24), blocks(n, 10)}, {24, 10}, {in, out, n});
  c.check = [=](const Case& done) {
    for (int i = 0; i < n * n; ++i) {
      unsigned char window[9];
      for (int k = 0; k < 9; ++k)
        window[k] = image[std::clamp(i / n + k / 3 - 1, 0, n - 1) * n + std::clamp(i % n + k % 3 - 1, 0, n - 1)];
      std::nth_element(window, window + 4, window + 9);
      if (done.result<unsigned char>(out)[i] != window[4]) return false;
    }
    return true;
  };
  return c;
}

inline Case make_sobel(bool small) {
  const int n = small ? 101 : 1501, passes = small ? 1 : 50;
  Case c;
  const std::vector<unsigned char> image = Random().bytes(n * n);
  Buffer in = c.input(image), out = c.output(image);
  for (int p = 0; p < passes; ++p) c.launch({blocks(n, 24), blocks(n, 10)}, {24, 10}, {in, out, n});
  c.check = [=](const Case& done) {
    std::vector<unsigned char> want = image;
    for (int y = 1; y < n - 1; ++y) {
      for (int i = y * n + 1; i < y * n + n - 1; ++i) {
        int gx = 0, gy = 0;
        for (int d = -1; d <= 1; ++d) {
          gx += (2 - d * d) * (image[i + d * n + 1] - image[i + d * n - 1]);
          gy += (2 - d * d) * (image[i + n + d] - image[i - n + d]);
        }
        want[i] = std::min((std::abs(gx) + std::abs(gy)) / 4, 255);
      }
    }
    return done.result_is(out, want);
  };
  return c;
}

}  // namespace gridlock::bench
