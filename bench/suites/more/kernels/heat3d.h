// One step of diffusion over the interior of an n x n x n grid of doubles, in blocks of 8x8x4.
KERNEL heat3d(IN(double) in, OUT(double) out, int n) {
  int x = GLOBAL_X, y = GLOBAL_Y, z = GLOBAL_Z;
  if (x > 0 && x < n - 1 && y > 0 && y < n - 1 && z > 0 && z < n - 1) {
    int i = (z * n + y) * n + x;
    out[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
  }
}
