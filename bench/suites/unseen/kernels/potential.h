// The potential of point charges (x, y, z, charge) on an n x n x n grid, in double precision and blocks of 4x4x4.
KERNEL potential(IN(double) charges, OUT(double) grid, int count, int n) {
  int x = GLOBAL_X, y = GLOBAL_Y, z = GLOBAL_Z;
  if (x >= n || y >= n || z >= n) return;
  double sum = 0.0;
  for (int j = 0; j < count; ++j) {
    double dx = x - charges[4 * j], dy = y - charges[4 * j + 1], dz = z - charges[4 * j + 2];
    sum += charges[4 * j + 3] / sqrt(dx * dx + dy * dy + dz * dz + 0.25);
  }
  grid[(z * n + y) * n + x] = sum;
}
