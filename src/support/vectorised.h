#pragma once

// Compiles a function once for each width of vectors; the loader picks the best that the host has. What it calls must
// be inlined to gain from this.
#if defined(__x86_64__)
#define GRIDLOCK_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define GRIDLOCK_VECTORISED
#endif
