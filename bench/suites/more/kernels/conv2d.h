// A 5x5 filter over an n x n image, zero outside it, through a shared 16x16 tile with a halo of two.
KERNEL conv2d(IN(float) in, IN(float) weights, OUT(float) out, int n) {
  SHARED float tile[20][20];
  int tx = THREAD_X, ty = THREAD_Y;
  int left = BLOCK_X * 16, top = BLOCK_Y * 16;
  for (int i = ty * 16 + tx; i < 20 * 20; i += 256) {
    int x = left + i % 20 - 2, y = top + i / 20 - 2;
    tile[i / 20][i % 20] = x >= 0 && x < n && y >= 0 && y < n ? in[y * n + x] : 0.0f;
  }
  SYNC();
  if (left + tx < n && top + ty < n) {
    float sum = 0.0f;
#pragma unroll
    for (int dy = 0; dy < 5; ++dy) {
#pragma unroll
      for (int dx = 0; dx < 5; ++dx) sum += weights[dy * 5 + dx] * tile[ty + dy][tx + dx];
    }
    out[(top + ty) * n + left + tx] = sum;
  }
}
