// A reference race checker for differential tests. It gives every thread a full vector clock, keeps
// every access, and compares all pairs. It shares no code with the simulator's.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <ringsim/dialect/abi.hpp>

#include "tests/sim/kernels/instruction.hpp"

namespace random_program {

class VectorClocks {
 public:
  struct Step {
    unsigned actor, pc;
  };

  /// `finished` has been run. `order` has the actor of each strong instruction and of each exit, in
  /// execution order.
  VectorClocks(const Machine& finished, const std::vector<unsigned>& order) : machine_(finished) {
    for (unsigned actor = 0; actor < kActors; ++actor) threads_[actor].clock[actor] = 1;
    for (const unsigned actor : order) advance(actor);
  }

  /// The two accesses of some race.
  std::optional<std::array<Step, 2>> find_race() const {
    for (const Access& a : accesses_)
      for (const Access& b : accesses_)
        if (&a < &b && conflict(a, b) && !is_morally_strong(a, b) && !precedes(a, b) &&
            !precedes(b, a))
          return std::array{a.step, b.step};
    return std::nullopt;
  }

 private:
  using Clock = std::array<unsigned, kActors>;
  using Order = ring::abi::Order;
  static constexpr unsigned kBlock = 1, kDevice = 2;

  struct Release {
    unsigned actor, scope;
    Clock clock;
  };

  struct Access {
    Step step;
    Instruction instruction;
    Clock clock;
    std::vector<Release> releases;
    std::set<std::size_t> subsumed_writes;  // to observe this write is to observe these
    std::vector<std::size_t> observers;
  };

  struct Thread {
    Clock clock{};
    unsigned pc = 0;
    const Clock* barrier = nullptr;  // that it waits at
    std::vector<Release> fenced, observed;
    std::map<unsigned, std::vector<Release>> released;  // by offset
    std::map<unsigned, std::vector<Release>> observed_by_offset;
  };

  static unsigned get_common_scope(unsigned a, unsigned b) {
    return a == b ? 0 : a / kActorsPerBlock == b / kActorsPerBlock ? kBlock : kDevice;
  }
  static bool is_strong(const Instruction& i) { return i.op != Op::read && i.op != Op::write; }
  static bool has_order(const Instruction& i, Order half) {
    const auto order = static_cast<Order>(i.order);
    return order == half || order == Order::acq_rel || order == Order::seq_cst;
  }
  static void join(Clock& into, const Clock& from) {
    for (unsigned actor = 0; actor < kActors; ++actor)
      into[actor] = std::max(into[actor], from[actor]);
  }
  static bool happens_before(const Access& a, const Access& b) {
    return a.clock[a.step.actor] <= b.clock[a.step.actor];
  }
  static bool has_same_bytes(const Access& a, const Access& b) {
    return a.instruction.offset == b.instruction.offset &&
           a.instruction.bytes == b.instruction.bytes;
  }

  static bool conflict(const Access& a, const Access& b) {
    const Instruction &x = a.instruction, &y = b.instruction;
    return (writes(x.op) || writes(y.op)) && x.offset < y.offset + y.bytes &&
           y.offset < x.offset + x.bytes;
  }

  static bool is_morally_strong(const Access& a, const Access& b) {
    return is_strong(a.instruction) && is_strong(b.instruction) && has_same_bytes(a, b) &&
           std::min(a.instruction.scope, b.instruction.scope) >=
               get_common_scope(a.step.actor, b.step.actor);
  }

  bool precedes(const Access& a, const Access& b) const {
    for (const std::size_t observer : a.observers)
      if (&accesses_[observer] != &b && happens_before(accesses_[observer], b)) return true;
    return happens_before(a, b);
  }

  void acquire(unsigned actor, unsigned scope, const std::vector<Release>& releases) {
    for (const Release& release : releases)
      if (std::min(scope, release.scope) >= get_common_scope(actor, release.actor))
        join(threads_[actor].clock, release.clock);
  }

  unsigned get_write_number(Step step) const {
    unsigned number =
        __builtin_popcount(machine_.program[step.pc].actors & ((2U << step.actor) - 1));
    for (unsigned pc = 0; pc < step.pc; ++pc)
      if (writes(machine_.program[pc].op))
        number += __builtin_popcount(machine_.program[pc].actors);
    return number;
  }

  void observe(Access& read) {
    const unsigned actor = read.step.actor;
    const auto seen = machine_.seen[actor][read.step.pc];
    auto& at_offset = threads_[actor].observed_by_offset[read.instruction.offset];
    for (const Access& write : accesses_) {
      const auto written =
          get_written_value(get_write_number(write.step)) >> (64 - 8 * write.instruction.bytes);
      if (!writes(write.instruction.op) || written != seen || !is_morally_strong(write, read))
        continue;
      auto& observed = threads_[actor].observed;
      observed.insert(observed.end(), write.releases.begin(), write.releases.end());
      at_offset.insert(at_offset.end(), write.releases.begin(), write.releases.end());
      for (const std::size_t earlier : write.subsumed_writes)
        accesses_[earlier].observers.push_back(accesses_.size());
      read.releases = write.releases;
      read.subsumed_writes = write.subsumed_writes;
    }
    if (has_order(read.instruction, Order::acquire))
      acquire(actor, read.instruction.scope, at_offset);
  }

  void publish(Access& write) {
    const Instruction& instruction = write.instruction;
    Thread& thread = threads_[write.step.actor];
    auto& released = thread.released[instruction.offset];
    if (has_order(instruction, Order::release))
      released.push_back({write.step.actor, instruction.scope, thread.clock});
    write.releases.insert(write.releases.end(), released.begin(), released.end());
    write.releases.insert(write.releases.end(), thread.fenced.begin(), thread.fenced.end());
    write.subsumed_writes.insert(accesses_.size());
    for (const Access& earlier : accesses_)
      if (writes(earlier.instruction.op) && is_morally_strong(earlier, write) &&
          earlier.instruction.scope == instruction.scope &&
          get_common_scope(earlier.step.actor, write.step.actor) <= kBlock &&
          happens_before(earlier, write))
        write.subsumed_writes.insert(earlier.subsumed_writes.begin(),
                                     earlier.subsumed_writes.end());
  }

  void access(Step step, const Instruction& instruction) {
    Access access{step, instruction};
    if (instruction.op == Op::load || instruction.op == Op::exchange) observe(access);
    access.clock = threads_[step.actor].clock;
    if (instruction.op == Op::store || instruction.op == Op::exchange) publish(access);
    accesses_.push_back(std::move(access));
  }

  void fence(unsigned actor, const Instruction& instruction) {
    Thread& thread = threads_[actor];
    const bool sequential = static_cast<Order>(instruction.order) == Order::seq_cst;
    if (has_order(instruction, Order::acquire)) acquire(actor, instruction.scope, thread.observed);
    if (sequential) acquire(actor, instruction.scope, seq_cst_fences_);
    if (has_order(instruction, Order::release))
      thread.fenced.push_back({actor, instruction.scope, thread.clock});
    if (sequential) seq_cst_fences_.push_back(thread.fenced.back());
  }

  Clock& barrier(Step step) {
    const Op op = machine_.program[step.pc].op;
    const unsigned group = op == Op::warp_barrier    ? step.actor / 2
                           : op == Op::block_barrier ? step.actor / kActorsPerBlock
                                                     : 0;
    return barriers_[{step.pc, group}];
  }

  /// An exited thread's accesses are ordered by its block's next barrier.
  void end(unsigned actor) {
    for (unsigned pc = threads_[actor].pc; pc < machine_.length; ++pc)
      if (machine_.program[pc].op == Op::block_barrier ||
          machine_.program[pc].op == Op::grid_barrier)
        return join(barrier({actor, pc}), threads_[actor].clock);
  }

  /// Runs the actor's plain accesses and then one other instruction.
  void advance(unsigned actor) {
    Thread& thread = threads_[actor];
    if (thread.barrier) join(thread.clock, *std::exchange(thread.barrier, nullptr));
    for (; thread.pc < machine_.length; ++thread.pc) {
      const Instruction& instruction = machine_.program[thread.pc];
      if (!(instruction.actors >> actor & 1)) continue;
      if (instruction.op == Op::exit) break;
      ++thread.clock[actor];
      if (instruction.op <= Op::exchange) {
        access({actor, thread.pc}, instruction);
      } else if (instruction.op == Op::fence) {
        fence(actor, instruction);
      } else {
        join(barrier({actor, thread.pc}), thread.clock);
        thread.barrier = &barrier({actor, thread.pc});
      }
      if (is_strong(instruction)) return void(++thread.pc);
    }
    end(actor);
  }

  const Machine& machine_;
  std::array<Thread, kActors> threads_;
  std::vector<Access> accesses_;
  std::vector<Release> seq_cst_fences_;
  std::map<std::pair<unsigned, unsigned>, Clock> barriers_;
};

}  // namespace random_program
