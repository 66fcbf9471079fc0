// Types of every form that the layout assertions must accept. Each macro makes one differ in nvcc.
#pragma once

#include <cuda_fp16.h>

#include <cuda/atomic>
#include <cuda/std/array>
#include <ringsim/ring.hpp>

#ifndef __NVCC__
#undef DIFFERENCE
#endif
#ifndef DIFFERENCE
#define DIFFERENCE 0
#endif

struct Point {
#if DIFFERENCE == 1
  int y, x;
#else
  int x, y;
#endif
};

struct Header {
  char kind;
  unsigned flags : 3;
};

struct __attribute__((packed)) Packed {
  int first, second;
};

struct alignas(DIFFERENCE == 2 ? 16 : 8) Request : Header {
  cuda::std::array<Point, 2> points[2];
  union {
    float real;
    short integer;
  };
  Packed packed;
};

namespace {
struct Reply {
  char tag[DIFFERENCE == 3 ? 2 : 1];
  float4 vector;
};
}  // namespace

struct Opaque;
struct Node {
  Node* next;
  char value[DIFFERENCE == 4 ? 2 : 1];
};

class State {
 public:
  cuda::atomic<unsigned, cuda::thread_scope_device> count;
  __half2 pair;
  Node* nodes;
  Opaque* opaque;
  void* bytes;

 private:
  [[maybe_unused]] Point hidden_;
};

struct Element {
  char bytes[DIFFERENCE == 5 ? 3 : 2];
};

struct Argument {
  short values[DIFFERENCE == 6 ? 3 : 2];
};

__device__ inline void handle(ring::RingContext& ctx, const Request&, State&) {
  ctx.enqueue_output(Reply{});
}

__device__ inline void reply_with_local_type(ring::RingContext& ctx, Packed) {
  struct Reply {
    double value;
  };
  ctx.enqueue_output(Reply{});
}

template <int kRank>
__global__ void consume(const float (*)[kRank], Argument, void*) {}
