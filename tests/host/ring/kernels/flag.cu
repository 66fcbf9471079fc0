__global__ void wait_for_flag(volatile unsigned* flag) {
  while (*flag == 0) {}
}
