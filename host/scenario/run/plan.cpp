#include "host/scenario/run/plan.hpp"

#include <algorithm>
#include <cstring>
#include <format>
#include <utility>

#include "host/frontend/program.hpp"
#include "host/reflection/pointer_binding.hpp"
#include "host/ring/ring_types.hpp"
#include "host/scenario/data_file.hpp"
#include "host/scenario/limits.hpp"
#include "host/scenario/run/buffer_contents.hpp"
#include "host/scenario/run/units.hpp"
#include "host/scenario/yaml.hpp"
#include "host/system/files.hpp"
#include "host/system/text.hpp"
#include "host/system/wording.hpp"
#include "host/testing/message_space.hpp"

namespace ring {
namespace {

class Planner {
 public:
  Planner(Plan& plan, std::span<const Plan::Unit> compiled)
      : plan_(plan),
        scenario_(plan.scenario),
        units_(scenario_, plan.options, compiled),
        encoder_(scenario_.file, &buffers_) {}

  void run() {
    plan_.units = units_.get_units();
    std::uint64_t available_bytes = limits::kBufferBytes;
    for (const BufferSpec& spec : scenario_.buffers) {
      buffers_.emplace(spec.name, plan_.buffers.size());
      plan_.buffers.push_back(
          make_buffer_plan(scenario_, spec, units_.get_element_type(spec), available_bytes));
      available_bytes -= plan_.buffers.back().bytes;
      if (!spec.file.empty()) plan_.data_files.push_back(spec.file);
    }
    for (const KernelSpec& spec : scenario_.kernels) add_kernel(spec);
    plan_.steps.reserve(scenario_.steps.size());
    for (const Step& step : scenario_.steps) {
      line_ = step.line;
      std::visit([this](const auto& action) { plan_.steps.emplace_back(this->make_step(action)); },
                 step.action);
    }
  }

 private:
  [[noreturn]] void throw_error(const std::string& cause) const {
    throw Error(scenario_.at(line_), cause);
  }

  std::size_t find_index(const NameIndex& index, const std::string& name,
                         std::string_view what) const {
    if (const auto found = index.find(name); found != index.end()) return found->second;
    throw_error(std::format("there is no {} {}{}", what, quote(name),
                            format_suggestion(name, get_keys(index))));
  }

  Bytes read_data(const std::filesystem::path& file, const Type& element) {
    plan_.data_files.push_back(file);
    Bytes bytes = read_data_file(file, element, scenario_.at(line_));
    if (bytes.empty()) throw_error(std::format("{} is empty", get_display_path(file)));
    return bytes;
  }

  const Type& require_state_type(const AnyHandler& handler, const Value& state) {
    if (handler.state) return *handler.state;
    line_ = state.line();
    throw_error(std::format("'state' is given, but {} has no third parameter", handler.function));
  }

  Encoded encode_with_buffers(const Type& type, const Value& value, const std::string& name) const {
    Encoded encoded = encoder_.encode(type, value, name);
    if (encoded.bindings.empty()) return encoded;
    for (const Leaf& leaf : get_leaves(type)) {
      if (leaf.type->kind != Type::Kind::pointer) continue;
      const auto binding = std::ranges::find(encoded.bindings, leaf.offset, &Binding::offset);
      if (binding == encoded.bindings.end() ||
          is_bindable(*leaf.type, *plan_.buffers[binding->buffer].options.element))
        continue;
      const BufferSpec& buffer = scenario_.buffers[binding->buffer];
      throw_error(std::format("{}{} is {}, but the buffer {} has the type {}", name, leaf.path,
                              leaf.type->name, quote(buffer.name), buffer.type));
    }
    return encoded;
  }

  void add_kernel(const KernelSpec& spec) {
    const AnyHandler& handler = units_.get_handler(plan_.kernels.size());
    kernels_.emplace(spec.config.id, plan_.kernels.size());
    Plan::Kernel& kernel = plan_.kernels.emplace_back(Plan::Kernel{handler});
    kernel.start.queue_capacity = spec.config.queue_capacity;
    if (spec.state.is_scalar() || !spec.state.items().empty()) {
      line_ = spec.state.line();
      kernel.state =
          encode_with_buffers(require_state_type(handler, spec.state), spec.state, "state");
    }
    received_counts_.push_back(0);
    resolve_lengths(spec, kernel);
    if (!spec.ranges.empty()) check_ranges(spec, handler);
    if (!spec.ignore.empty()) check_ignore(spec, handler);
  }

  void resolve_lengths(const KernelSpec& spec, Plan::Kernel& kernel) try {
    const AnyHandler& handler = kernel.handler;
    kernel.request_lengths = {handler.request, spec.lengths};
    kernel.reply_lengths = {handler.response, spec.lengths};
    kernel.state_lengths = {handler.state, spec.lengths};
    for (const ArrayLength& length : spec.lengths) {
      const auto has_array = [&](const TypeRef& type) {
        return !ArrayLengths(type, {&length, 1}).get_entries().empty();
      };
      if (has_array(handler.request) || has_array(handler.response) || has_array(handler.state))
        continue;
      throw Error(
          std::format("lengths: no request, reply or state of {} has a field {} outside an array",
                      handler.function, quote(length.array)));
    }
  } catch (const Error& error) {
    throw Error(scenario_.at(spec.lengths_line), error.cause());
  }

  void check_ranges(const KernelSpec& spec, const AnyHandler& handler) try {
    const generate::MessageSpace space(handler.request, spec.ranges);
  } catch (const Error& error) {
    throw Error(scenario_.at(spec.ranges_line), error.cause());
  }

  void check_ignore(const KernelSpec& spec, const AnyHandler& handler) {
    std::vector<std::string> paths;
    for (const TypeRef& type : {handler.response, handler.state}) {
      if (!type) continue;
      for (const Leaf& leaf : get_leaves(*type))
        paths.push_back(leaf.path.substr(leaf.path.starts_with('.')));
    }
    std::ranges::sort(paths);
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    line_ = spec.ignore_line;
    for (const std::string& field : spec.ignore) {
      const auto is_covered = [&](const std::string& path) { return matches_path(field, path); };
      if (std::any_of(paths.begin(), paths.end(), is_covered)) continue;
      throw_error(std::format("ignore: no reply or state of {} has a field {}{}", handler.function,
                              quote(field), format_suggestion(field, paths)));
    }
  }

  Plan::Send make_step(const SendStep& step) {
    Plan::Send send{.kernel = find_index(kernels_, step.to, "kernel"), .repeat = step.repeat};
    const Type& type = *plan_.kernels[send.kernel].handler.request;
    if (!step.file.empty()) send.messages = read_data(step.file, type);
    for (const Value& message : step.messages) {
      encoder_.append(type, message.is_absent() && !is_scalar(type) ? Value::list({}) : message,
                      "message", send.messages);
    }
    return send;
  }

  Plan::Receive make_step(const ReceiveStep& step) {
    Plan::Receive receive{.kernel = find_index(kernels_, step.from, "kernel"),
                          .unordered = step.unordered,
                          .tolerance = step.tolerance};
    Plan::Kernel& kernel = plan_.kernels[receive.kernel];
    std::uint64_t pattern_count = 0;
    // A handler that never replies has no reply type. The run reports the missing replies.
    const auto expect = [&](const Encoder& encoder, const Value& value) {
      ++pattern_count;
      const TypeRef& type = kernel.handler.response;
      if (type) receive.expected.push_back(encoder.pattern(*type, value, "expect"));
    };
    const bool has_pattern_per_reply = step.expect.is_list() || !step.expect_file.empty();
    if (!step.expect_file.empty()) {
      plan_.data_files.push_back(step.expect_file);
      const Encoder encoder(step.expect_file);
      for_each_json_line(
          read_input_file(step.expect_file, limits::kDataFileBytes, scenario_.at(line_)),
          step.expect_file, [&](const Value& value) { expect(encoder, value); });
    } else if (has_pattern_per_reply) {
      for (const Value& value : step.expect.items()) expect(encoder_, value);
    } else if (!step.expect.is_absent()) {
      expect(encoder_, step.expect);
    }
    receive.count = step.count.value_or(has_pattern_per_reply ? pattern_count : 1);
    if (has_pattern_per_reply && pattern_count != receive.count) {
      throw_error(std::format("'count' is {}, but {} expected", receive.count,
                              format_count(pattern_count, "reply is", "replies are")));
    }
    receive.first = std::exchange(received_counts_[receive.kernel],
                                  received_counts_[receive.kernel] + receive.count);
    kernel.receives.push_back(plan_.steps.size());
    return receive;
  }

  Plan::Launch make_step(const LaunchStep& step) {
    Plan::Launch launch{units_.get_function(step), step.shape};
    const std::vector<Field>& parameters = launch.function.parameters;
    if (parameters.size() != step.args.size()) {
      std::string list;
      for (const Field& parameter : parameters) {
        list +=
            std::format("{}{} {}", list.empty() ? "" : ", ", parameter.type->name, parameter.name);
      }
      throw_error(std::format("{}({}) takes {}, and 'args' has {}", step.kernel, list,
                              format_count(parameters.size(), "argument"), step.args.size()));
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const std::string name = std::format(
          "argument {}{}{}", i + 1, parameters[i].name.empty() ? "" : ", ", parameters[i].name);
      launch.arguments.push_back(encode_with_buffers(*parameters[i].type, step.args[i], name));
    }
    return launch;
  }

  Plan::BufferCheck make_step(const BufferCheckStep& step) {
    Plan::BufferCheck check{.buffer = find_index(buffers_, step.buffer, "buffer"),
                            .first = step.offset,
                            .tolerance = step.tolerance};
    const Plan::Buffer& buffer = plan_.buffers[check.buffer];
    const Type& element = *buffer.options.element;
    if (!step.equals_file.empty()) check.expected_bytes = read_data(step.equals_file, element);
    check.count = check.expected_bytes.size() / element.size + step.equals.items().size();
    const std::size_t size = buffer.bytes / element.size;
    if (check.first > size || check.count > size - check.first) {
      throw_error(std::format("the check covers {} from offset {}, and {} has only {}",
                              format_count(check.count, "element"), check.first, quote(step.buffer),
                              size));
    }
    for (const Value& value : step.equals.items()) {
      if (is_scalar(element)) {
        encoder_.append(element, value, "equals", check.expected_bytes);
      } else {
        check.patterns.push_back(encoder_.pattern(element, value, "equals"));
      }
    }
    return check;
  }

  Plan::KernelCheck make_step(const KernelCheckStep& step) {
    Plan::KernelCheck check{.kernel = find_index(kernels_, step.kernel, "kernel"),
                            .tolerance = step.tolerance};
    if (!step.state.is_absent()) {
      const Type& type = require_state_type(plan_.kernels[check.kernel].handler, step.state);
      check.state = encoder_.pattern(type, step.state, "state");
    }
    if (!step.control.is_absent()) {
      check.control = encoder_.pattern(get_control_block_type(), step.control, "control");
    }
    for (const Value& metric : step.metrics.items()) {
      const TypeRef u64 = get_builtin_type("u64");
      Bytes value;
      encoder_.append(*u64, metric, "metric " + quote(metric.key()), value);
      check.metrics.emplace_back(metric.key(), load_integer(*u64, value.data()));
    }
    if (step.alerts.is_list()) {
      std::vector<Pattern>& alerts = check.alerts.emplace();
      for (const Value& alert : step.alerts.items()) {
        alerts.push_back(encoder_.pattern(get_alert_type(), alert, "alert"));
      }
    }
    return check;
  }

  Plan::Lifecycle make_step(const LifecycleStep& step) {
    return {find_index(kernels_, step.kernel, "kernel"), step.change};
  }

  Plan& plan_;
  const Scenario& scenario_;
  CompiledUnits units_;
  NameIndex kernels_, buffers_;
  Encoder encoder_;
  std::vector<std::uint64_t> received_counts_;  // for each kernel, by the steps so far
  unsigned line_ = 0;
};

}  // namespace

std::optional<Plan::MessageOrigin> Plan::find_message(std::size_t kernel,
                                                      std::uint64_t request) const {
  const std::size_t size = kernels[kernel].handler.request->size;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    const auto* send = std::get_if<Send>(&steps[step]);
    if (send == nullptr || send->kernel != kernel) continue;
    const std::uint64_t distinct_count = send->messages.size() / size;
    const std::uint64_t count = distinct_count * send->repeat;
    if (request < count)
      return MessageOrigin{step, request, count, &send->messages[request % distinct_count * size]};
    request -= count;
  }
  return std::nullopt;
}

std::vector<std::filesystem::path> Plan::get_input_files() const {
  std::vector<std::filesystem::path> files = data_files;
  files.push_back(scenario.file);
  for (const Unit& unit : units) files.append_range(unit.source.program()->get_sources());
  return files;
}

Plan make_plan(Scenario scenario, const BuildOptions& options) {
  Plan plan{std::move(scenario), options};
  Planner(plan, {}).run();
  return plan;
}

Plan make_plan(Scenario scenario, const Plan& other) {
  Plan plan{std::move(scenario), other.options};
  Planner(plan, other.units).run();
  return plan;
}

}  // namespace ring
