// One row per block of 128 threads: the maximum, then the sum of exponentials, each by a tree in shared memory.
KERNEL softmax(IN(float) in, OUT(float) out, int width) {
  SHARED float partial[128];
  int t = THREAD_X, row = BLOCK_X * width;
  float highest = -INFINITY;
  for (int i = t; i < width; i += 128) highest = fmaxf(highest, in[row + i]);
  partial[t] = highest;
  SYNC();
  for (int step = 64; step > 0; step >>= 1) {
    if (t < step) partial[t] = fmaxf(partial[t], partial[t + step]);
    SYNC();
  }
  highest = partial[0];
  SYNC();
  float sum = 0.0f;
  for (int i = t; i < width; i += 128) {
    float e = expf(in[row + i] - highest);
    out[row + i] = e;
    sum += e;
  }
  partial[t] = sum;
  SYNC();
  for (int step = 64; step > 0; step >>= 1) {
    if (t < step) partial[t] += partial[t + step];
    SYNC();
  }
  float scale = 1.0f / partial[0];
  for (int i = t; i < width; i += 128) out[row + i] *= scale;
}
