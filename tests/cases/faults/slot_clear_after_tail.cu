// Nothing orders the proxy's volatile clear of a slot before its volatile tail update, so the clear can overwrite the producer's next trigger.
constexpr unsigned kSlotCount = 2;
constexpr unsigned kMessageCount = 6;

struct Fifo { unsigned long long slots[kSlotCount]; unsigned tail, sum; };

__device__ void push_messages(volatile Fifo* fifo) {
  for (unsigned head = 0; head < kMessageCount; ++head) {
    while (head >= kSlotCount + fifo->tail) {}
#ifndef BUG
    while (fifo->slots[head % kSlotCount] != 0) {}
#endif
    fifo->slots[head % kSlotCount] = head + 1;
  }
}

__host__ __device__ void run_proxy(volatile Fifo* fifo) {
  unsigned sum = 0;
  for (unsigned tail = 0; tail < kMessageCount; ++tail) {
    unsigned long long trigger;
    while ((trigger = fifo->slots[tail % kSlotCount]) == 0) {}
    sum += trigger;
    fifo->slots[tail % kSlotCount] = 0;
    fifo->tail = tail + 1;
  }
  fifo->sum = sum;
}

__global__ void run_producer(Fifo* fifo) { push_messages(fifo); }

// Scenario entry point: block 1 replaces the host proxy thread.
__global__ void run_producer_and_proxy(Fifo* fifo) {
  if (blockIdx.x == 0) push_messages(fifo);
  else run_proxy(fifo);
}
