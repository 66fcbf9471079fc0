// Exactly what each kernel of litmus.cu may do under PTX's memory model, and how to run one.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <ringsim/host.hpp>

namespace ring::test {

/// An outcome is the registers' values as digits, or a finding's kind.
using Outcomes = std::set<std::string>;

struct LitmusShape {
  std::string name;
  unsigned threads = 0;
  Outcomes interleaved;        // what sequential consistency gives
  std::string weak;            // the one other outcome, if there is any
  bool needs_seq_cst = false;  // to forbid it; otherwise release and acquire do
};

inline const std::vector<LitmusShape> kLitmusShapes = {
    {"message_passing", 2, {"00", "01", "11"}, "10"},
    {"store_buffering", 2, {"01", "10", "11"}, "00", true},
    {"coherence", 2, {"00", "01", "02", "11", "12", "22"}, ""},
    {"write_to_read_causality", 3, {"000", "001", "010", "011", "100", "101", "111"}, "110"},
    {"independent_reads",
     4,
     {"0000", "0001", "0010", "0011", "0100", "0101", "0110", "0111", "1000", "1001", "1011",
      "1100", "1101", "1110", "1111"},
     "1010",
     true},
};

struct LitmusCase {
  std::string name;  // a valid GoogleTest name
  std::string kernel;
  LaunchShape launch;
  std::size_t registers = 0;
  Outcomes outcomes;
};

inline LitmusCase litmus_case(const LitmusShape& shape, const std::string& ordering,
                              const std::string& scope, bool one_block) {
  LitmusCase result{
      .name = shape.name + "_" + ordering + "_" + scope + (one_block ? "_one_block" : "_apart"),
      .kernel = shape.name + "<" + ordering + ", cuda::thread_scope_" + scope + ">",
      .launch = {one_block ? 1 : shape.threads, one_block ? shape.threads : 1},
      .registers = shape.interleaved.begin()->size(),
      .outcomes = shape.interleaved};
  const bool in_scope = one_block || scope != "block";
  const bool strong_enough =
      ordering.ends_with("seq_cst") || (ordering.ends_with("acq_rel") && !shape.needs_seq_cst);
  if (!shape.weak.empty() && !(in_scope && strong_enough)) result.outcomes.insert(shape.weak);
  if (!in_scope && !ordering.starts_with("fence")) result.outcomes = {"data-race"};
  return result;
}

/// Every shape, at every ordering and scope, in one block and with a block for each thread.
inline std::vector<LitmusCase> litmus_cases() {
  std::vector<LitmusCase> cases;
  for (const LitmusShape& shape : kLitmusShapes) {
    for (const char* ordering :
         {"relaxed", "acq_rel", "seq_cst", "fence_acq_rel", "fence_seq_cst"}) {
      for (const char* scope : {"block", "device", "system"}) {
        cases.push_back(litmus_case(shape, ordering, scope, true));
        cases.push_back(litmus_case(shape, ordering, scope, false));
      }
    }
  }
  return cases;
}

/// All the kernels, compiled once.
inline const Source& litmus_source() {
  static const Source source = [] {
    SourceSpec spec{.file = "tests/cases/litmus/litmus.cu"};
    for (const LitmusCase& each : litmus_cases()) {
      if (spec.kernels.empty() || spec.kernels.back().expression != each.kernel) {
        spec.kernels.push_back({each.kernel});
      }
    }
    return Source(spec);
  }();
  return source;
}

/// The outcome of one schedule.
inline std::string run_litmus(const LitmusCase& test, const SimulatorOptions& options) {
  try {
    Device device = simulator(options);
    const auto memory = device.allocate<unsigned>(2, {.name = "memory", .zeroed = true});
    const auto registers = device.allocate<unsigned>(test.registers, {.name = "registers"});
    device.launch(litmus_source().kernel(test.kernel), test.launch, memory, registers);
    std::string digits;
    for (const unsigned value : registers.read()) digits += std::to_string(value);
    return digits;
  } catch (const Failure& failure) {
    return std::string(name_of(failure.findings().front().kind));
  }
}

}  // namespace ring::test
