// The instructions of the random programs on which the two race checkers are compared.
#pragma once

namespace random_program {

/// Of each of two blocks, lanes 0 and 1 of a full warp take part, and both lanes of a short one.
constexpr unsigned kBlocks = 2, kBlockSize = 34, kActorsPerBlock = 4,
                   kActors = kBlocks * kActorsPerBlock;
constexpr unsigned kMaxLength = 48;

enum class Op : unsigned {
  read,
  write,
  load,
  store,
  exchange,
  fence,
  warp_barrier,
  block_barrier,
  grid_barrier,
  exit
};

struct Instruction {
  Op op;
  unsigned actors;  // a bit for each that runs it
  unsigned offset, bytes;
  unsigned order, scope;  // as in ring::abi
};

struct Machine {
  unsigned length;
  Instruction program[kMaxLength];
  alignas(8) unsigned char memory[16];
  unsigned long long seen[kActors][kMaxLength];
};

/// Each byte of a written value names the write, as long as a program has fewer than 256.
constexpr unsigned long long get_written_value(unsigned get_write_number) {
  return 0x0101010101010101ULL * get_write_number;
}

constexpr bool writes(Op op) { return op == Op::write || op == Op::store || op == Op::exchange; }

}  // namespace random_program
