// Edit distance between two strings of n bytes. A launch fills one anti-diagonal of 32x32 tiles of the table, and a
// block of 32 threads sweeps the anti-diagonals of its tile.
KERNEL wavefront(IN(unsigned char) a, IN(unsigned char) b, OUT(int) table, int diagonal, int first_tile, int n) {
  SHARED int tile[33][33];
  int t = THREAD_X, pitch = n + 1;
  int left = (first_tile + BLOCK_X) * 32, top = diagonal * 32 - left;
  int corner = top * pitch + left;
  if (t == 0) tile[0][0] = table[corner];
  tile[0][t + 1] = table[corner + t + 1];
  tile[t + 1][0] = table[corner + (t + 1) * pitch];
  SYNC();
  for (int step = 0; step < 63; ++step) {
    int y = step - t;
    if (y >= 0 && y < 32) {
      int replace = tile[y][t] + (a[top + y] != b[left + t]);
      tile[y + 1][t + 1] = min(replace, min(tile[y][t + 1], tile[y + 1][t]) + 1);
    }
    SYNC();
  }
  for (int y = 1; y <= 32; ++y) table[corner + y * pitch + t + 1] = tile[y][t + 1];
}
