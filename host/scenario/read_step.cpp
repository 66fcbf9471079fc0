#include "host/scenario/read_step.hpp"

#include <format>

#include "host/scenario/limits.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

SendStep read_send(const Section& step) {
  const Section send =
      step.get_section(step["send"], "a send", {"to", "message", "messages", "file", "repeat"});
  send.require_at_most_one({"message", "messages", "file"});
  SendStep action{.to = send.get_text("to"), .file = send.get_path("file")};
  if (send.has("messages")) {
    send.require_not_null("messages");
    const std::span<const Value> messages = send.get_list("messages");
    action.messages.assign_range(messages);
  } else if (action.file.empty()) {
    action.messages = {send["message"]};
  }
  send.read("repeat", action.repeat, 0, limits::kMessages);
  return action;
}

ReceiveStep read_receive(const Section& step) {
  const Section receive =
      step.get_section(step["receive"], "a receive",
                       {"from", "count", "expect", "expect_file", "unordered", "tolerance"});
  receive.require_at_most_one({"expect", "expect_file"});
  ReceiveStep action{.from = receive.get_text("from"),
                     .expect_file = receive.get_path("expect_file"),
                     .tolerance = receive.get_tolerance()};
  if (receive.has("expect")) action.expect = receive.get_required("expect");
  receive.read("count", action.count, 0, limits::kMessages);
  if (action.count == 0 && action.expect.is_map()) {
    receive.throw_error(action.expect,
                        "'count' is 0, so there is no reply to compare with 'expect'");
  }
  receive.read("unordered", action.unordered);
  return action;
}

Extent read_extent(const Section& launch, std::string_view key) {
  if (!launch.has(key)) return {};
  const std::span<const Value> dimensions = launch.get_one_or_more(key);
  if (dimensions.empty() || dimensions.size() > 3) {
    launch.throw_error(launch[key], std::format("'{}' takes a number or [x, y, z]", key));
  }
  const auto get_dimension = [&](std::size_t i) {
    return i < dimensions.size()
               ? launch.get_integer(dimensions[i], key, 1, std::numeric_limits<unsigned>::max())
               : 1;
  };
  return Extent(get_dimension(0), get_dimension(1), get_dimension(2));
}

LaunchStep read_launch(const Section& step, const Scenario& scenario) {
  const Section launch = step.get_section(
      step["launch"], "a launch",
      {"kernel", "source", "grid", "block", "args", "shared_bytes", "cooperative"});
  LaunchStep action{.kernel = launch.get_text("kernel")};
  action.source = read_source(launch, scenario, action.source_line);
  action.shape = {read_extent(launch, "grid"), read_extent(launch, "block")};
  launch.read("shared_bytes", action.shape.shared_bytes);
  launch.read("cooperative", action.shape.cooperative);
  const std::span<const Value> args = launch.get_one_or_more("args");
  action.args.assign_range(args);
  return action;
}

BufferCheckStep read_buffer_check(const Section& step) {
  const Section check =
      step.get_section(step["check"], "a check of a buffer",
                       {"buffer", "equals", "equals_file", "offset", "tolerance"});
  check.require_at_most_one({"equals", "equals_file"});
  BufferCheckStep action{.buffer = check.get_text("buffer"),
                         .equals_file = check.get_path("equals_file"),
                         .tolerance = check.get_tolerance()};
  if (action.equals_file.empty()) {
    const Value& equals = check.get_required("equals");
    if (equals.is_list() && equals.items().empty())
      check.throw_error(equals, "'equals' is empty, so nothing would be compared");
    action.equals = equals.is_list() ? equals : Value::list({equals}, equals.line());
  }
  check.read("offset", action.offset);
  return action;
}

KernelCheckStep read_kernel_check(const Section& step) {
  const Section check =
      step.get_section(step["check"], "a check of a kernel",
                       {"kernel", "state", "control", "metrics", "alerts", "tolerance"});
  const auto get_optional = [&](std::string_view key) {
    if (check.has(key) && key != "state") check.require_not_null(key);
    return check.has(key) ? check.get_required(key) : Value();
  };
  check.get_members("control");
  check.get_members("metrics");
  check.get_list("alerts");
  return {check.get_text("kernel"), get_optional("state"),  get_optional("control"),
          get_optional("metrics"),  get_optional("alerts"), check.get_tolerance()};
}

decltype(Step::action) read_check(const Section& step) {
  const Value& check = step["check"];
  if (check.find("buffer") != nullptr) return read_buffer_check(step);
  if (check.find("kernel") != nullptr) return read_kernel_check(step);
  step.get_section(check, "a check",
                   {"kernel", "state", "control", "metrics", "alerts", "buffer", "equals",
                    "equals_file", "offset", "tolerance"});
  step.throw_error(check, "a check needs 'buffer' or 'kernel'");
}

}  // namespace

std::filesystem::path read_source(const Section& section, const Scenario& scenario,
                                  unsigned& line) {
  const bool inherited = !section.has("source") && !scenario.source.empty();
  line = inherited ? scenario.source_line : section["source"].line();
  return inherited ? scenario.source : section.get_path(section.get_required("source"), "source");
}

Step read_step(const Section& top, const Value& value, const Scenario& scenario) {
  const Section::Keys kinds = {"send",     "receive",    "launch",   "check",
                               "activate", "deactivate", "terminate"};
  const Section step = top.get_section(value, "a step", kinds);
  step.require_at_most_one(kinds);
  const unsigned line = value.line();
  const auto change = [&](LifecycleStep::Change change, std::string_view key) {
    return Step{LifecycleStep{change, step.get_text(key)}, line};
  };
  if (step.has("send")) return {read_send(step), line};
  if (step.has("receive")) return {read_receive(step), line};
  if (step.has("launch")) return {read_launch(step, scenario), line};
  if (step.has("check")) return {read_check(step), line};
  if (step.has("activate")) return change(LifecycleStep::Change::activate, "activate");
  if (step.has("deactivate")) return change(LifecycleStep::Change::deactivate, "deactivate");
  if (step.has("terminate")) return change(LifecycleStep::Change::terminate, "terminate");
  step.throw_error(value, "this step is empty");
}

}  // namespace ring
