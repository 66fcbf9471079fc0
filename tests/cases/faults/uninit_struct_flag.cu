struct Task { int id, weight, priority, is_done; };
__global__ void run_kernel(int* out) {
  __shared__ Task shared_task;
  shared_task.id = 1;
#ifndef BUG
  shared_task.is_done = 0;
#endif
  __syncthreads();
  const Task task = shared_task;
  __syncthreads();
  if (task.is_done) out[0] = task.id;
}
