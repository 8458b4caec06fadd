// One generation of Conway's Life on an n x n torus of bytes.
KERNEL life(IN(unsigned char) in, OUT(unsigned char) out, int n) {
  int x = GLOBAL_X, y = GLOBAL_Y;
  if (x >= n || y >= n) return;
  int alive = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx) alive += in[(y + dy + n) % n * n + (x + dx + n) % n];
  out[y * n + x] = alive == 3 || (alive == 4 && in[y * n + x]);
}
