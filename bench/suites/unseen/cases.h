// Inputs, launches and plain CPU references for the kernels in kernels/.
#pragma once

#include "../../harness/harness.h"

namespace gridlock::bench {

inline Case make_conv1d(bool small) {
  const int n = small ? 8050 : 1000050, radius = 12, passes = small ? 1 : 6;
  Case c;
  Random random;
  const std::vector<float> signal = random.floats(n, -1, 1), weights = random.floats(2 * radius + 1, -1, 1);
  Buffer in = c.input(signal), taps = c.input(weights), out = c.output(unset(n));
  for (int p = 0; p < passes; ++p) c.launch({blocks(n, 100)}, {100}, {in, taps, out, radius, n});
  c.check = [=](const Case& done) {
    std::vector<double> want(n);
    for (int i = 0; i < n; ++i)
      for (int j = std::max(0, i - radius); j <= std::min(n - 1, i + radius); ++j)
        want[i] += weights[j - i + radius] * signal[j];
    return done.result_near<float>(out, want);
  };
  return c;
}

inline Case make_layer_norm(bool small) {
  const int rows = small ? 16 : 1500, width = 768, passes = small ? 1 : 12;
  Case c;
  Random random;
  const std::vector<float> x = random.floats(rows * width, -1, 3);
  const std::vector<float> gains = random.floats(width, 0.5f, 2), biases = random.floats(width, -1, 1);
  Buffer in = c.input(x), gain = c.input(gains), bias = c.input(biases), out = c.output(unset(rows * width));
  for (int p = 0; p < passes; ++p) c.launch({blocks(rows, 1)}, {256}, {in, gain, bias, out, width});
  c.check = [=](const Case& done) {
    std::vector<double> want(rows * width);
    for (int row = 0; row < rows * width; row += width) {
      double mean = 0, variance = 0;
      for (int i = 0; i < width; ++i) mean += x[row + i] / width;
      for (int i = 0; i < width; ++i) variance += (x[row + i] - mean) * (x[row + i] - mean) / width;
      for (int i = 0; i < width; ++i)
        want[row + i] = (x[row + i] - mean) / std::sqrt(variance + 1e-5) * gains[i] + biases[i];
    }
    return done.result_near<float>(out, want);
  };
  return c;
}

inline Case make_hash_lookup(bool small) {
  struct Slot {
    int key = -1, value = 0;
  };
  const int capacity = small ? 4001 : 100003, stored = capacity / 2, n = small ? 8000 : 1000000, passes = small ? 1 : 4;
  std::vector<Slot> slots(capacity);
  for (int value = 0; value < stored; ++value) {  // the even keys, each with its half
    uint32_t h = 2 * value;
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    uint32_t at = (h ^ (h >> 16)) % capacity;
    while (slots[at].key != -1) at = (at + 1) % capacity;
    slots[at] = {2 * value, value};
  }
  Case c;
  Buffer table = c.input(slots), keys = c.input(Random().ints(n, 2 * stored)),
         values = c.output(std::vector<int>(n, -2));
  for (int p = 0; p < passes; ++p) c.launch({blocks(n, 128)}, {128}, {table, keys, values, capacity, n});
  c.check = [=](const Case& done) {
    for (int i = 0; i < n; ++i) {
      const int key = done.initial<int>(keys)[i];
      if (done.result<int>(values)[i] != (key % 2 ? -1 : key / 2)) return false;
    }
    return true;
  };
  return c;
}

inline Case make_nearest(bool small) {
  const int n = small ? 500 : 30000, count = small ? 100 : 1500, k = 8;
  Case c;
  Random random;
  const std::vector<float> cloud = random.floats(3 * count, 0, 100), asked = random.floats(3 * n, 0, 100);
  Buffer points = c.input(cloud), queries = c.input(asked), distances = c.output(unset(n * k));
  c.launch({blocks(n, 128)}, {128}, {points, queries, distances, k, count, n});
  c.check = [=](const Case& done) {
    std::vector<double> want;
    for (int i = 0; i < n; ++i) {
      std::vector<double> all(count);
      for (int p = 0; p < count; ++p)
        for (int d = 0; d < 3; ++d) all[p] += std::pow(cloud[3 * p + d] - asked[3 * i + d], 2);
      std::partial_sort(all.begin(), all.begin() + k, all.end());
      want.insert(want.end(), all.begin(), all.begin() + k);
    }
    return done.result_near<float>(distances, want);
  };
  return c;
}

inline Case make_floyd_warshall(bool small) {
  const int n = small ? 40 : 500;
  Case c;
  const std::vector<int> lengths = Random().ints(n * n, 100000);
  Buffer distance = c.output(lengths);
  for (int k = 0; k < n; ++k) c.launch({blocks(n, 32), blocks(n, 8)}, {32, 8}, {distance, k, n});
  c.check = [=](const Case& done) {
    std::vector<int> want = lengths;
    for (int k = 0; k < n; ++k)
      for (int from = 0; from < n; ++from)
        for (int to = 0; to < n; ++to)
          want[from * n + to] = std::min(want[from * n + to], want[from * n + k] + want[k * n + to]);
    return done.result_is(distance, want);
  };
  return c;
}

inline Case make_potential(bool small) {
  const int n = small ? 10 : 46, count = small ? 20 : 200;
  Case c;
  const std::vector<double> atoms = Random().doubles(4 * count, 0, n);
  Buffer charges = c.input(atoms), grid = c.output(std::vector<double>(n * n * n, NAN));
  c.launch({blocks(n, 4), blocks(n, 4), blocks(n, 4)}, {4, 4, 4}, {charges, grid, count, n});
  c.check = [=](const Case& done) {
    std::vector<double> want(n * n * n);
    for (int i = 0; i < n * n * n; ++i) {
      const int at[3] = {i % n, i / n % n, i / (n * n)};
      for (int j = 0; j < count; ++j) {
        double squared = 0.25;
        for (int d = 0; d < 3; ++d) squared += std::pow(at[d] - atoms[4 * j + d], 2);
        want[i] += atoms[4 * j + 3] / std::sqrt(squared);
      }
    }
    return done.result_near<double>(grid, want, 1e-12);
  };
  return c;
}

inline Case make_merge_sort(bool small) {
  const int n = small ? 3000 : 250000;
  Case c;
  const std::vector<int> keys = Random().ints(n, n);
  Buffer from = c.output(keys), to = c.output(std::vector<int>(n, -1));
  for (int width = 1; width < n; width *= 2, std::swap(from, to))
    c.launch({blocks(n, 256)}, {256}, {from, to, width, n});
  c.check = [=](const Case& done) {
    std::vector<int> want = keys;
    std::sort(want.begin(), want.end());
    return done.result_is(from, want);
  };
  return c;
}

inline Case make_life(bool small) {
  const int n = small ? 75 : 1000, passes = small ? 1 : 10;
  Case c;
  std::vector<unsigned char> cells = Random().bytes(n * n);
  for (unsigned char& cell : cells) cell = cell < 90;
  Buffer in = c.input(cells), out = c.output(cells);
  for (int p = 0; p < passes; ++p) c.launch({blocks(n, 32), blocks(n, 8)}, {32, 8}, {in, out, n});
  c.check = [=](const Case& done) {
    std::vector<unsigned char> want(n * n);
    for (int i = 0; i < n * n; ++i) {
      int neighbours = -cells[i];
      for (int d = 0; d < 9; ++d) neighbours += cells[(i / n + d / 3 + n - 1) % n * n + (i + d % 3 + n - 1) % n];
      want[i] = neighbours == 3 || (neighbours == 2 && cells[i] == 1);
    }
    return done.result_is(out, want);
  };
  return c;
}

inline Case make_kmeans(bool small) {
  const int n = small ? 1000 : 200000, features = 18, k = 24;
  Case c;
  Random random;
  // Whole numbers keep every distance exact.
  const auto whole = [&](int count) {
    const std::vector<int> numbers = random.ints(count, 100);
    return std::vector<float>(numbers.begin(), numbers.end());
  };
  const std::vector<float> cloud = whole(n * features), means = whole(k * features);
  Buffer points = c.input(cloud), centres = c.input(means), labels = c.output(std::vector<int>(n, -1));
  c.launch({blocks(n, 256)}, {256}, {points, centres, labels, features, k, n});
  c.check = [=](const Case& done) {
    std::vector<int> want(n);
    for (int i = 0; i < n; ++i) {
      std::vector<double> distances(k);
      for (int j = 0; j < k * features; ++j)
        distances[j / features] += std::pow(cloud[j % features * n + i] - means[j], 2);
      want[i] = std::min_element(distances.begin(), distances.end()) - distances.begin();
    }
    return done.result_is(labels, want);
  };
  return c;
}

inline Case make_gemv(bool small) {
  const int rows = small ? 20 : 2000, width = 1900, passes = small ? 1 : 16;
  Case c;
  Random random;
  const std::vector<float> matrix = random.floats(rows * width, 0, 1), vector = random.floats(width, 0, 1);
  Buffer a = c.input(matrix), x = c.input(vector), y = c.output(unset(rows));
  for (int p = 0; p < passes; ++p) c.launch({blocks(rows, 1)}, {128}, {a, x, y, width});
  c.check = [=](const Case& done) {
    std::vector<double> want(rows);
    for (int i = 0; i < rows * width; ++i) want[i / width] += matrix[i] * vector[i % width];
    return done.result_near<float>(y, want);
  };
  return c;
}

inline Case make_max_pool(bool small) {
  const int n = 113, m = 56, planes = small ? 2 : 256, count = planes * m * m, passes = small ? 1 : 10;
  Case c;
  const std::vector<float> image = Random().floats(planes * n * n, -1, 1);
  Buffer in = c.input(image), out = c.output(unset(count));
  for (int p = 0; p < passes; ++p) c.launch({blocks(count, 256)}, {256}, {in, out, n, m, count});
  c.check = [=](const Case& done) {
    std::vector<float> want(count, -1);
    for (int i = 0; i < count; ++i) {
      const int corner = (i / (m * m) * n + i / m % m * 2) * n + i % m * 2;
      for (int d = 0; d < 9; ++d) want[i] = std::max(want[i], image[corner + d / 3 * n + d % 3]);
    }
    return done.result_is(out, want);
  };
  return c;
}

}  // namespace gridlock::bench
