// Runs a random program.
#include "instruction.hpp"

using namespace random_program;
namespace abi = ring::abi;

template <class T>
__device__ void access(const Instruction& instruction, void* address, abi::Word value, abi::Word& seen) {
  if (instruction.op == Op::write) *static_cast<T*>(address) = static_cast<T>(value);
  if (instruction.op == Op::read) seen = *static_cast<T*>(address);
}

__global__ void interpret(unsigned* out) {
  Machine& machine = *reinterpret_cast<Machine*>(out);
  if (threadIdx.x % 32 > 1) return;
  const unsigned actor = blockIdx.x * kActorsPerBlock + threadIdx.x / 32 * 2 + threadIdx.x % 32;
  unsigned writes_before = 0;
  for (unsigned pc = 0; pc < machine.length; ++pc) {
    const Instruction instruction = machine.program[pc];
    const abi::Word value = get_written_value(writes_before + __popc(instruction.actors & ((2u << actor) - 1)));
    if (writes(instruction.op)) writes_before += __popc(instruction.actors);
    if (!(instruction.actors >> actor & 1)) continue;

    void* address = machine.memory + instruction.offset;
    abi::Word& seen = machine.seen[actor][pc];
    const abi::Mode mode{static_cast<unsigned char>(instruction.bytes), static_cast<abi::Order>(instruction.order),
                         static_cast<abi::Scope>(instruction.scope)};
    switch (instruction.op) {
      case Op::load: seen = ringsim_load(address, mode); break;
      case Op::store: ringsim_store(address, value, mode); break;
      case Op::exchange: seen = ringsim_update(address, value, mode, abi::Update::exchange); break;
      case Op::fence: ringsim_fence(mode.order, mode.scope); break;
      case Op::warp_barrier: __syncwarp(3); break;
      case Op::block_barrier: __syncthreads(); break;
      case Op::grid_barrier: ringsim_grid_barrier({__FILE__, __LINE__}); break;
      case Op::exit: return;
      default:
        if (instruction.bytes == 1) access<unsigned char>(instruction, address, value, seen);
        if (instruction.bytes == 4) access<unsigned>(instruction, address, value, seen);
        if (instruction.bytes == 8) access<abi::Word>(instruction, address, value, seen);
    }
  }
}
