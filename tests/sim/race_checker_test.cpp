#include <bitset>
#include <ostream>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <ringsim/host/observer.hpp>

#include "tests/sim/kernel_file.hpp"
#include "tests/sim/vector_clocks.hpp"

namespace random_program {

std::ostream& operator<<(std::ostream& out, const Instruction& i) {
  constexpr std::array kNames{"read",  "write",        "load",          "store",        "exchange",
                              "fence", "warp_barrier", "block_barrier", "grid_barrier", "exit"};
  return out << "\n"
             << kNames[static_cast<int>(i.op)] << " actors " << std::bitset<kActors>(i.actors)
             << " offset " << i.offset << " bytes " << i.bytes << " order " << i.order << " scope "
             << i.scope;
}

namespace {

using namespace ring;
constexpr unsigned kAllActors = (1U << kActors) - 1;

template <class... Values>
rc::Gen<unsigned> draw_element(Values... values) {
  return rc::gen::element(static_cast<unsigned>(values)...);
}

rc::Gen<Instruction> generate_instruction() {
  return rc::gen::exec([] {
    const Op op = *rc::gen::weightedElement<Op>({{8, Op::read},
                                                 {5, Op::write},
                                                 {7, Op::load},
                                                 {4, Op::store},
                                                 {7, Op::exchange},
                                                 {6, Op::fence},
                                                 {2, Op::warp_barrier},
                                                 {3, Op::block_barrier},
                                                 {1, Op::grid_barrier},
                                                 {1, Op::exit}});
    unsigned actors = 0;
    for (int draws = writes(op) ? 2 : 4; draws > 0; --draws)
      actors |= *draw_element(1, 2, 4, 8, 16, 32, 64, 128);
    Instruction i{op, actors, 0, 4, *draw_element(0, 0, 1, 2, 3), *draw_element(1, 2, 2, 2, 3)};
    if (op == Op::fence) i.order = *draw_element(1, 2, 3, 4, 4);
    if (op == Op::exit)
      i.actors = *draw_element(2, 4, 8, 32, 64, 128);  // each block keeps its thread 0
    if (op == Op::warp_barrier) i.actors = *draw_element(0x03, 0x0c, 0xc0, kAllActors);
    if (op == Op::block_barrier || op == Op::grid_barrier) i.actors = kAllActors;
    // Flags are mostly in the last two words and data in the first two, with occasional exceptions.
    const bool flag =
        (op != Op::read && op != Op::write) != (*draw_element(0, 0, 0, 0, 0, 0, 1) == 1);
    i.bytes = flag ? *draw_element(4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 1, 8)
                   : *draw_element(4, 4, 4, 1, 8);
    i.offset = (flag ? 8 : 0) + *draw_element(0, 0, 1, 3, 4) / i.bytes * i.bytes;
    return i;
  });
}

class StepOrderObserver final : public sim::Observer {
 public:
  void on_event(const sim::Event& event, const sim::Symbolizer& names) override {
    const sim::ThreadPosition at = names.position(event.thread);
    using Kind = sim::Event::Kind;
    if (event.kind == Kind::start || event.kind > Kind::fence || at.kernel.empty() ||
        at.thread % 32 > 1)
      return;
    has_reordered_write |= event.kind != Kind::load && event.staleness != 0;
    actors.push_back(at.block * kActorsPerBlock + at.thread / 32 * 2 + at.thread % 32);
  }

  std::vector<unsigned> actors;
  bool has_reordered_write = false;
};

struct Verdicts {
  std::vector<Finding> actual;
  std::optional<std::array<VectorClocks::Step, 2>> expected;
  bool has_reordered_write = false;
};

Verdicts run_both_checkers(Machine machine, std::uint64_t seed) {
  static const test::KernelFile file("interpreter.cu");
  const auto order = std::make_shared<StepOrderObserver>();
  const auto device = make_simulator_backend({.seed = seed, .keep_going = true, .observer = order});
  const Address address = device->allocate({"machine", sizeof machine});
  device->write(address, std::as_bytes(std::span(&machine, 1)));
  device->join(
      device->launch(file.make_launch("interpret", {kBlocks, kBlockSize, 0, true}, address)));
  device->read(address, std::as_writable_bytes(std::span(&machine, 1)));
  return {device->record().findings, VectorClocks(machine, order->actors).find_race(),
          order->has_reordered_write};
}

// Most random programs race. So one access of a race is removed repeatedly until none is left,
// which yields programs that are minimally synchronized.
RC_GTEST_PROP(RaceChecker, AgreesWithReferenceVectorClocks, (std::uint64_t seed)) {
  const auto program = *rc::gen::resize(
      kMaxLength, rc::gen::container<std::vector<Instruction>>(generate_instruction()));
  Machine machine{static_cast<unsigned>(program.size())};
  std::ranges::copy(program, machine.program);
  for (unsigned round = 0;; ++round) {
    const Verdicts verdicts = run_both_checkers(machine, seed);
    // After a reordering, the simulator counts both the displaced and the inserted write as
    // observed.
    const bool may_miss_race = verdicts.has_reordered_write && verdicts.expected;
    if (verdicts.actual.empty() == verdicts.expected.has_value() && !may_miss_race) {
      RC_LOG() << rc::toString(std::vector(machine.program, machine.program + machine.length))
               << "\n";
      RC_FAIL(verdicts.expected ? "only the reference checker finds a race"
                                : to_text(verdicts.actual.front()));
    }
    if (!verdicts.expected) break;
    const VectorClocks::Step removed = (*verdicts.expected)[(seed >> round % 64) & 1];
    machine.program[removed.pc].actors &= ~(1U << removed.actor);
  }
}

}  // namespace
}  // namespace random_program
