// y = A * x, with one block of 128 threads for each row.
KERNEL gemv(IN(float) a, IN(float) x, OUT(float) y, int width) {
  SHARED float sums[128];
  int t = THREAD_X;
  float sum = 0.0f;
  for (int j = t; j < width; j += 128) sum += a[BLOCK_X * width + j] * x[j];
  sums[t] = sum;
  for (int step = 64; step > 0; step /= 2) {
    SYNC();
    if (t < step) sums[t] += sums[t + step];
  }
  if (t == 0) y[BLOCK_X] = sums[0];
}
