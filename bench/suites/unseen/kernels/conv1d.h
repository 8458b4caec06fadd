// A filter of radius at most 16, zero outside the signal, through a shared tile with a halo, in blocks of 100.
KERNEL conv1d(IN(float) in, IN(float) taps, OUT(float) out, int radius, int n) {
  SHARED float tile[100 + 2 * 16];
  int t = THREAD_X, i = GLOBAL_X;
  tile[t + radius] = i < n ? in[i] : 0.0f;
  if (t < radius) {
    tile[t] = i >= radius && i - radius < n ? in[i - radius] : 0.0f;
    tile[t + radius + 100] = i + 100 < n ? in[i + 100] : 0.0f;
  }
  SYNC();
  if (i < n) {
    float sum = 0.0f;
    for (int k = 0; k <= 2 * radius; ++k) sum += taps[k] * tile[t + k];
    out[i] = sum;
  }
}
