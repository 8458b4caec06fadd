// Edge strength over the interior of an n x n byte image, in blocks of 24x10.
KERNEL sobel(IN(unsigned char) in, OUT(unsigned char) out, int n) {
  int x = GLOBAL_X, y = GLOBAL_Y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  int i = y * n + x;
  int gx = in[i - n + 1] + 2 * in[i + 1] + in[i + n + 1] - in[i - n - 1] - 2 * in[i - 1] - in[i + n - 1];
  int gy = in[i + n - 1] + 2 * in[i + n] + in[i + n + 1] - in[i - n - 1] - 2 * in[i - n] - in[i - n + 1];
  int strength = (abs(gx) + abs(gy)) / 4;
  out[i] = min(strength, 255);
}
