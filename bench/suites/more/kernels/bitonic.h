// A block of 256 threads sorts 512 keys in shared memory with a bitonic network.
KERNEL bitonic(IN(int) in, OUT(int) out) {
  SHARED int keys[512];
  int t = THREAD_X, base = BLOCK_X * 512;
  keys[t] = in[base + t];
  keys[t + 256] = in[base + t + 256];
  for (int size = 2; size <= 512; size <<= 1) {
    for (int stride = size / 2; stride > 0; stride >>= 1) {
      SYNC();
      int low = 2 * t - (t & (stride - 1));
      int a = keys[low], b = keys[low + stride];
      if ((a > b) == ((low & size) == 0)) {
        keys[low] = b;
        keys[low + stride] = a;
      }
    }
  }
  SYNC();
  out[base + t] = keys[t];
  out[base + t + 256] = keys[t + 256];
}
