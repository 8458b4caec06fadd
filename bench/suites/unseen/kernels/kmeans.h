// The nearest of k centres to each point. Points are stored feature by feature.
KERNEL kmeans(IN(float) points, IN(float) centres, OUT(int) labels, int features, int k, int n) {
  int i = GLOBAL_X;
  if (i >= n) return;
  float least = 1e30f;
  int label = 0;
  for (int centre = 0; centre < k; ++centre) {
    float distance = 0.0f;
    for (int f = 0; f < features; ++f) {
      float d = points[f * n + i] - centres[centre * features + f];
      distance += d * d;
    }
    if (distance < least) {
      least = distance;
      label = centre;
    }
  }
  labels[i] = label;
}
