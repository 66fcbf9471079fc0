#include <cstring>
__device__ char name[] = "resident";
__global__ void run_kernel(int* out) {
  __shared__ char copy[8];
  out[0] = strlen(name) + strcmp(name, "ring");
#ifdef BUG
  strcpy(copy, name);
#else
  strncpy(copy, name, sizeof copy);
#endif
  out[1] = copy[0];
}
