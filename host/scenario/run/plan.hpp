// A scenario with its code compiled, its names resolved and its values encoded. Runs do not modify
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <ringsim/host.hpp>

#include "host/scenario/encode.hpp"
#include "host/scenario/scenario.hpp"
#include "host/testing/array_lengths.hpp"

namespace ring {

/// Kernels, buffers and steps have the same indices as in the scenario.
struct Plan {
  struct Unit {
    SourceSpec spec;
    Source source;
  };
  struct Kernel {
    AnyHandler handler;
    StartOptions start;
    Encoded state;
    std::vector<std::size_t> receives;  // the indices of the steps that receive its replies
    ArrayLengths request_lengths, reply_lengths, state_lengths;
  };
  struct Buffer {
    BufferOptions options;
    std::size_t bytes = 0;
    Bytes contents;  // empty if it is zeroed or uninitialized
  };

  struct Send {
    std::size_t kernel = 0;
    Bytes messages;
    std::uint64_t repeat = 1;
  };
  /// Replies are received in order, so the indices of a step's replies are known in advance.
  struct Receive {
    std::size_t kernel = 0;
    std::uint64_t first = 0, count = 0;
    std::vector<Pattern> expected;  // none, one for all, or one for each
    bool unordered = false;
    double tolerance = 0;
  };
  struct Launch {
    GlobalFunction function;
    LaunchShape shape;
    std::vector<Encoded> arguments;
  };
  struct BufferCheck {
    std::size_t buffer = 0;
    std::size_t first = 0, count = 0;
    Bytes expected_bytes;           // complete elements; empty if `patterns` is used
    std::vector<Pattern> patterns;  // structs with some of their fields
    double tolerance = 0;
  };
  struct KernelCheck {
    std::size_t kernel = 0;
    std::optional<Pattern> state, control;
    std::vector<std::pair<std::string, std::uint64_t>> metrics;
    std::optional<std::vector<Pattern>> alerts;
    double tolerance = 0;
  };
  struct Lifecycle {
    std::size_t kernel = 0;
    LifecycleStep::Change change{};
  };
  using Step = std::variant<Send, Receive, Launch, BufferCheck, KernelCheck, Lifecycle>;

  struct MessageOrigin {
    std::size_t step = 0;
    std::uint64_t index = 0, count = 0;  // among the step's messages, with their repeats
    const std::byte* bytes = nullptr;
  };

  Scenario scenario;
  BuildOptions options;     // without the scenario's own
  std::vector<Unit> units;  // one for each source file
  std::vector<Kernel> kernels;
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<std::filesystem::path> data_files;

  /// The step that sends the host's message number `request` to `kernel`.
  std::optional<MessageOrigin> find_message(std::size_t kernel, std::uint64_t request) const;
  /// The scenario, its sources with their headers, and its data files.
  std::vector<std::filesystem::path> get_input_files() const;
  SourceLine get_step_line(std::size_t step) const {
    return scenario.at(scenario.steps[step].line);
  }
};

/// The scenario's defines and include_dirs are added to `options`. Throws Error.
Plan make_plan(Scenario scenario, const BuildOptions& options = {});
/// The same, reusing the compiled units of `other`. Different messages, states and queue capacities
/// need no compilation.
Plan make_plan(Scenario scenario, const Plan& other);

}  // namespace ring
