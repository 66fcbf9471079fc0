// One instruction alternates between arrays, scalars and temporaries.
#include <algorithm>
#include <array>
#include <initializer_list>
__device__ __noinline__ int load_value(const int& value) { return value; }
__device__ __noinline__ std::array<int, 12> make_table() {
  std::array<int, 12> table;
  for (int i = 0; i < 12; ++i) table[i] = i;
  return table;
}
__global__ void run_kernel(int* out, int count) {
  int sum = make_table()[count];
  for (int value : {1, 2, 3, count, 5, 6, 7, 8}) sum += load_value(value);
  int front[4] = {3, -1, 2, 5}, back[4] = {}, limit = 4;
  int *current = front, *next = back;
  for (int round = 0; round < count; ++round, std::swap(current, next))
    for (int i = 0; i < count; ++i) next[i] = load_value(std::min(std::max(current[i], 0), limit));
  const int* past_end = &front[count + 2];
  if (count < 0) sum += *past_end;
  out[threadIdx.x] = sum + current[threadIdx.x];
}
