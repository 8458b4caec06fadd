// The greatest of each 3 x 3 window, at a stride of 2, in each plane of n x n. The output planes are m x m.
KERNEL max_pool(IN(float) in, OUT(float) out, int n, int m, int count) {
  int i = GLOBAL_X;
  if (i >= count) return;
  int x = i % m, y = i / m % m, plane = i / m / m;
  float greatest = -1e30f;
  for (int dy = 0; dy < 3; ++dy)
    for (int dx = 0; dx < 3; ++dx) greatest = fmaxf(greatest, in[(plane * n + 2 * y + dy) * n + 2 * x + dx]);
  out[i] = greatest;
}
