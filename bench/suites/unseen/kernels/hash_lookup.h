typedef struct {
  int key, value;
} Slot;

// The finaliser of MurmurHash3.
DEVICE unsigned int hash_key(unsigned int h) {
  h = (h ^ (h >> 16)) * 0x85ebca6bu;
  h = (h ^ (h >> 13)) * 0xc2b2ae35u;
  return h ^ (h >> 16);
}

// Looks keys up in a table with linear probing. An empty slot has the key -1, and a missing key gives -1.
KERNEL hash_lookup(IN(Slot) table, IN(int) keys, OUT(int) values, int capacity, int n) {
  int i = GLOBAL_X;
  if (i >= n) return;
  int key = keys[i];
  unsigned int at = hash_key(key) % capacity;
  while (table[at].key != key && table[at].key != -1) at = (at + 1) % capacity;
  values[i] = table[at].key == key ? table[at].value : -1;
}
