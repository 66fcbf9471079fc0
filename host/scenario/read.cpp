// Reads the top level of a scenario, and all sections except the steps.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <format>
#include <unordered_map>

#include "host/scenario/limits.hpp"
#include "host/scenario/matrix.hpp"
#include "host/scenario/number.hpp"
#include "host/scenario/read_step.hpp"
#include "host/scenario/scenario.hpp"
#include "host/scenario/section.hpp"
#include "host/scenario/yaml.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

Domain read_domain(const Section& kernel) {
  const std::optional<Number> number = parse_number(kernel["domain"].text());
  std::vector<std::string> names;
  for (const auto& [domain, name] : get_enumerator_names<Domain>()) {
    if (number == static_cast<int>(domain)) return domain;
    names.emplace_back(name);
  }
  return get_enumerator_names<Domain>()[kernel.get_choice("domain", names)].value;
}

RingKernelConfig read_config(const Section& kernel) {
  RingKernelConfig config;
  if (kernel.has("id")) config.id = kernel.get_text("id");
  kernel.read("block_size", config.block_size, 1);
  kernel.read("grid_size", config.grid_size, 1);
  kernel.read("queue_capacity", config.queue_capacity, 1);
  kernel.read("enable_k2k", config.enable_k2k);
  kernel.read("enable_hlc", config.enable_hlc);
  kernel.read("message_size", config.message_size);
  kernel.read("response_size", config.response_size);
  kernel.read("cooperative_groups", config.cooperative_groups);
  kernel.read("idle_sleep_ns", config.idle_sleep_ns);
  kernel.read("shared_bytes", config.shared_bytes);
  kernel.read("metrics_capacity", config.metrics_capacity);
  if (kernel.has("domain")) config.domain = read_domain(kernel);
  if (kernel.has("dispatch")) {
    config.dispatch = static_cast<Dispatch>(kernel.get_choice("dispatch", {"block", "thread"}));
  }
  return config;
}

/// Reports a validation error at the line of the first key that the message names.
void validate(const RingKernelConfig& config, const Section& kernel, const Value& map) {
  try {
    config.validate();
  } catch (const Error& error) {
    const Value* offending_value = &map;
    std::size_t first_position = std::string::npos;
    for (const Value& member : map.items()) {
      const std::size_t position = error.cause().find(member.key() + ' ');
      if (member.key() == "id" || position >= first_position) continue;
      first_position = position;
      offending_value = &member;
    }
    kernel.throw_error(*offending_value, error.cause());
  }
}

Range read_range(const Section& kernel, const Value& range) {
  const auto get_bound = [&](std::size_t i) {
    const bool is_pair = range.is_list() && range.items().size() == 2;
    const std::optional<Number> number = parse_number(is_pair ? range.items()[i].text() : "");
    if (number && !std::isnan(*number)) return *number;
    kernel.throw_error(range, std::format("the range of {} takes [low, high]", quote(range.key())));
  };
  return {range.key(), get_bound(0), get_bound(1)};
}

KernelSpec read_kernel(const Section& top, const Value& value, const Scenario& scenario) {
  const Section kernel = top.get_section(value, "a kernel",
                                         {"id",
                                          "handler",
                                          "source",
                                          "state",
                                          "block_size",
                                          "grid_size",
                                          "dispatch",
                                          "cooperative_groups",
                                          "queue_capacity",
                                          "enable_k2k",
                                          "enable_hlc",
                                          "message_size",
                                          "response_size",
                                          "idle_sleep_ns",
                                          "shared_bytes",
                                          "domain",
                                          "metrics_capacity",
                                          "ranges",
                                          "ignore",
                                          "lengths"});
  KernelSpec spec{.config = read_config(kernel),
                  .handler = kernel.get_text("handler"),
                  .state = kernel["state"],
                  .line = kernel.get_line(),
                  .handler_line = kernel["handler"].line(),
                  .ranges_line = kernel["ranges"].line(),
                  .ignore_line = kernel["ignore"].line(),
                  .lengths_line = kernel["lengths"].line()};
  validate(spec.config, kernel, value);
  spec.source = read_source(kernel, scenario, spec.source_line);
  for (const Value& range : kernel.get_members("ranges")) {
    spec.ranges.push_back(read_range(kernel, range));
  }
  for (const Value& field : kernel.get_one_or_more("ignore")) {
    spec.ignore.push_back(kernel.get_text(field, "ignore"));
  }
  for (const Value& length : kernel.get_members("lengths")) {
    spec.lengths.push_back({length.key(), kernel.get_text(length, length.key())});
  }
  return spec;
}

void read_kernels(const Section& top, Scenario& scenario) {
  if (top.get_list("kernels").size() > limits::kKernels) {
    top.throw_error(top["kernels"],
                    std::format("'kernels' has {} entries, and the limit is {} kernels",
                                top.get_list("kernels").size(), limits::kKernels));
  }
  std::unordered_map<std::string, unsigned> lines;
  for (const Value& value : top.get_list("kernels")) {
    const KernelSpec& spec = scenario.kernels.emplace_back(read_kernel(top, value, scenario));
    if (const auto [first, is_new] = lines.emplace(spec.config.id, spec.line); !is_new) {
      top.throw_error(value, std::format("duplicate kernel id {}; it was first given on line {}",
                                         quote(spec.config.id), first->second));
    }
  }
}

BufferSpec read_buffer(const Section& top, const Value& value) {
  const Section buffer =
      top.get_section(value, "a buffer", {"type", "count", "fill", "values", "file"});
  buffer.require_at_most_one({"fill", "values", "file"});
  BufferSpec spec{.name = buffer.get_text(Value::scalar(value.key(), value.line()), "buffers"),
                  .type = buffer.get_text("type"),
                  .file = buffer.get_path("file"),
                  .line = value.line()};
  if (buffer.has("fill")) spec.fill = buffer.get_required("fill");
  if (buffer.has("values")) buffer.require_not_null("values");
  spec.values = buffer["values"];
  buffer.get_list("values");
  if (spec.values.is_absent() && spec.file.empty()) buffer.get_required("count");
  buffer.read("count", spec.count);
  return spec;
}

std::vector<std::string> read_defines(const Section& top) {
  const bool is_map = top["defines"].is_map();
  std::vector<std::string> defines;
  for (const Value& define : is_map ? top.get_members("defines") : top.get_one_or_more("defines")) {
    std::string text = is_map ? define.key() : top.get_text(define, "defines");
    const std::string name = text.substr(0, text.find_first_of("=("));
    const auto is_identifier_character = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_';
    };
    if (name.empty() || !std::ranges::all_of(name, is_identifier_character)) {
      top.throw_error(define, std::format("{} is not the name of a macro", quote(name)));
    }
    // NULL and Null are plausible macro values, so only the other null literals mean "no value".
    if (is_map && (!define.is_null() || define.text().starts_with('N'))) {
      text += '=' + (define.is_scalar() && define.text().empty() ? "" : top.get_text(define, name));
    }
    defines.push_back(top.get_text(Value::scalar(text, define.line()), "defines"));
  }
  return defines;
}

DeviceLimits read_device(const Section& top) {
  DeviceLimits limits;
  if (top["device"].is_null()) return limits;
  const Section device =
      top.get_section(top["device"], "the device",
                      {"resident_blocks", "multiprocessors", "blocks_per_multiprocessor",
                       "threads_per_multiprocessor", "shared_bytes_per_multiprocessor",
                       "stack_bytes", "block_order"});
  device.read("resident_blocks", limits.resident_blocks, 1);
  device.read("multiprocessors", limits.multiprocessors, 1, 4096);
  device.read("blocks_per_multiprocessor", limits.blocks_per_multiprocessor, 1, 1024);
  device.read("threads_per_multiprocessor", limits.threads_per_multiprocessor, 1, 1 << 16);
  device.read("shared_bytes_per_multiprocessor", limits.shared_bytes_per_multiprocessor, 0,
              1 << 30);
  device.read("stack_bytes", limits.stack_bytes, 1 << 14, 1 << 30);
  if (device.has("block_order"))
    limits.block_order =
        static_cast<BlockOrder>(device.get_choice("block_order", {"index", "any"}));
  return limits;
}

SourceLine read_location(const Section& suppression, const Value& value) {
  const std::string text = suppression.get_text(value, "at");
  const std::size_t colon = text.rfind(':');
  if (colon == std::string::npos) return {text};
  const Value line = Value::scalar(text.substr(colon + 1), value.line());
  return {text.substr(0, colon),
          static_cast<unsigned>(suppression.get_integer(line, "at: FILE:LINE", 1, UINT32_MAX))};
}

Suppression read_suppression(const Section& top, const Value& value) {
  const Section section = top.get_section(value, "a suppression", {"kind", "at", "reason"});
  const std::string kind = section.get_text("kind");
  if (kind != "data-race" && kind != "uninitialized-read") {
    section.throw_error(
        section["kind"],
        std::format("{} cannot be suppressed: a run continues only after a data-race or "
                    "an uninitialized-read",
                    quote(kind)));
  }
  Suppression suppression{.kind = parse_finding_kind(kind).value_or(FindingKind::data_race),
                          .reason = section.get_required("reason").text(),
                          .line = value.line()};
  if (suppression.reason.empty())
    section.throw_error(section["reason"], "'reason' must be a non-empty string");
  for (const Value& location : section.get_one_or_more("at")) {
    suppression.locations.push_back(read_location(section, location));
  }
  if (suppression.locations.empty())
    section.throw_error(value, "a suppression needs 'at: FILE:LINE'");
  return suppression;
}

void read_suppressions(const Section& top, Scenario& scenario) {
  if (top.get_list("suppressions").size() > limits::kSuppressions) {
    top.throw_error(top["suppressions"],
                    std::format("'suppressions' has {} entries, and the limit is {} suppressions",
                                top.get_list("suppressions").size(), limits::kSuppressions));
  }
  for (const Value& suppression : top.get_list("suppressions")) {
    scenario.suppressions.push_back(read_suppression(top, suppression));
  }
}

}  // namespace

Scenario parse_scenario(std::string_view text, const std::filesystem::path& file,
                        std::span<const std::string> settings) {
  Scenario scenario{.file = std::filesystem::absolute(file)};
  const Value document = parse_yaml(decode_text(text, scenario.file), scenario.file);
  const Matrix matrix(scenario.file, document, settings);
  const Value root = matrix.expand(document);
  scenario.settings = matrix.list_combinations().front();
  if (root.is_null()) throw Error(scenario.at(1), "the scenario is empty");
  const Section top(scenario.file, root, "a scenario",
                    {"source", "kernels", "buffers", "steps", "defines", "include_dirs",
                     "schedules", "device", "suppressions", "matrix"});
  scenario.source = top.get_path("source");
  scenario.source_line = top["source"].line();
  scenario.defines = read_defines(top);
  for (const Value& directory : top.get_one_or_more("include_dirs")) {
    scenario.include_dirs.push_back(top.get_path(directory, "include_dirs"));
  }
  top.read("schedules", scenario.schedules, 1);
  scenario.device = read_device(top);
  read_kernels(top, scenario);
  for (const Value& buffer : top.get_members("buffers")) {
    scenario.buffers.push_back(read_buffer(top, buffer));
  }
  scenario.steps.reserve(top.get_list("steps").size());
  for (const Value& step : top.get_list("steps")) {
    scenario.steps.push_back(read_step(top, step, scenario));
  }
  read_suppressions(top, scenario);
  if (scenario.kernels.empty() && scenario.steps.empty()) {
    top.throw_error(root,
                    "the scenario has no 'kernels' and no 'steps', so there is nothing to run");
  }
  return scenario;
}

Scenario read_suppression_file(const std::filesystem::path& file) {
  Scenario scenario{.file = std::filesystem::absolute(file)};
  const std::string text = read_input_file(file, limits::kScenarioBytes);
  const Value root = parse_yaml(decode_text(text, scenario.file), scenario.file);
  read_suppressions(Section(scenario.file, root, "a suppression file", {"suppressions"}), scenario);
  return scenario;
}

Scenario read_scenario(const std::filesystem::path& file, std::span<const std::string> settings) {
  return parse_scenario(read_input_file(file, limits::kScenarioBytes), file, settings);
}

std::vector<std::vector<std::string>> list_matrix_combinations(
    const std::filesystem::path& file, std::span<const std::string> settings) {
  const std::filesystem::path path = std::filesystem::absolute(file);
  const std::string text = decode_text(read_input_file(file, limits::kScenarioBytes), path);
  if (settings.empty() && !text.contains("matrix")) return {{}};  // avoids parsing the file twice
  return Matrix(path, parse_yaml(text, path), settings).list_combinations();
}

}  // namespace ring
