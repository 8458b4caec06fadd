// Its launch from the device pulls NVIDIA's device runtime into the link.
__global__ void child(int* out) { *out = 1; }

__global__ void parent(int* out) { child<<<1, 1>>>(out); }
