// One level of a breadth-first search, a thread per vertex. Threads that reach the same vertex store the same level.
KERNEL bfs(IN(int) starts, IN(int) targets, OUT(int) levels, int level, int n) {
  int vertex = GLOBAL_X;
  if (vertex >= n || levels[vertex] != level) return;
  for (int edge = starts[vertex]; edge < starts[vertex + 1]; ++edge) {
    int next = targets[edge];
    if (levels[next] < 0) levels[next] = level + 1;
  }
}
