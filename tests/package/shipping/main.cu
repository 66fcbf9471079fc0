#include "add_up.cuh"

// Needs no GPU: the exit status is the size of the handler's state.
int main() { return describe_ring_kernel_adder().state_bytes; }
