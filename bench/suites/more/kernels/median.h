// A 3x3 median filter over an n x n byte image, in blocks of 24x10. Each thread sorts its window by insertion.
KERNEL median(IN(unsigned char) in, OUT(unsigned char) out, int n) {
  int x = GLOBAL_X, y = GLOBAL_Y;
  if (x >= n || y >= n) return;
  unsigned char window[9];
  int count = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      unsigned char value = in[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
      int j = count++;
      for (; j > 0 && window[j - 1] > value; --j) window[j] = window[j - 1];
      window[j] = value;
    }
  }
  out[y * n + x] = window[4];
}
