// Normalises one row per block of 256 threads to mean 0 and variance 1, then scales and shifts each column.
KERNEL layer_norm(IN(float) in, IN(float) gain, IN(float) bias, OUT(float) out, int width) {
  SHARED float sums[256];
  SHARED float squares[256];
  int t = THREAD_X, row = BLOCK_X * width;
  float sum = 0.0f, square = 0.0f;
  for (int i = t; i < width; i += BLOCK_DIM_X) {
    float x = in[row + i];
    sum += x;
    square += x * x;
  }
  sums[t] = sum;
  squares[t] = square;
  SYNC();
  for (int step = BLOCK_DIM_X / 2; step > 0; step /= 2) {
    if (t < step) {
      sums[t] += sums[t + step];
      squares[t] += squares[t + step];
    }
    SYNC();
  }
  float mean = sums[0] / width;
  float scale = rsqrtf(squares[0] / width - mean * mean + 1e-5f);
  for (int i = t; i < width; i += BLOCK_DIM_X) out[row + i] = (in[row + i] - mean) * scale * gain[i] + bias[i];
}
