typedef struct {
  float x, y, z;
  float vx, vy, vz;
  float drag;
} Particle;

// Moves an array of structures one step under gravity, bouncing off the floor, in blocks of 100 threads.
KERNEL particles(OUT(Particle) all, float dt, int n) {
  int i = GLOBAL_X;
  if (i >= n) return;
  Particle p = all[i];
  float damping = 1.0f - p.drag * dt;
  p.vx *= damping;
  p.vy *= damping;
  p.vz = p.vz * damping - 8.0f * dt;
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  p.z += p.vz * dt;
  if (p.z < 0.0f) {
    p.z = -p.z;
    p.vz = -p.vz;
  }
  all[i] = p;
}
