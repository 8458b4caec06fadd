// Merges pairs of sorted runs of `width` keys: each thread finds its key's rank in the other run by binary search.
KERNEL merge_sort(IN(int) in, OUT(int) out, int width, int n) {
  int i = GLOBAL_X;
  if (i >= n) return;
  int key = in[i], run = i / width;
  int other = min((run ^ 1) * width, n);
  int low = other, high = min(other + width, n);
  while (low < high) {
    int middle = (low + high) / 2;
    if (in[middle] < key || (in[middle] == key && run % 2 == 1)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  out[(run & ~1) * width + i % width + low - other] = key;
}
