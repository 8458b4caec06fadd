// One round of all-pairs shortest paths: lets every path go by way of vertex k.
KERNEL floyd_warshall(OUT(int) distance, int k, int n) {
  int to = GLOBAL_X, from = GLOBAL_Y;
  if (from < n && to < n) {
    int through = distance[from * n + k] + distance[k * n + to];
    if (through < distance[from * n + to]) distance[from * n + to] = through;
  }
}
