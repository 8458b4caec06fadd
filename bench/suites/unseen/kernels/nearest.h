typedef struct {
  float x, y, z;
} Point;

// The squared distances from each query to its k nearest points, k at most 16, kept sorted in a local array.
KERNEL nearest(IN(Point) points, IN(Point) queries, OUT(float) distances, int k, int count, int n) {
  int i = GLOBAL_X;
  if (i >= n) return;
  Point query = queries[i];
  float best[16];
  for (int j = 0; j < k; ++j) best[j] = INFINITY;
  for (int p = 0; p < count; ++p) {
    float dx = points[p].x - query.x, dy = points[p].y - query.y, dz = points[p].z - query.z;
    float distance = dx * dx + dy * dy + dz * dz;
    if (distance < best[k - 1]) {
      int j = k - 1;
      for (; j > 0 && best[j - 1] > distance; --j) best[j] = best[j - 1];
      best[j] = distance;
    }
  }
  for (int j = 0; j < k; ++j) distances[i * k + j] = best[j];
}
