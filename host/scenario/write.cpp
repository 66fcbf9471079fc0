// Writes a scenario as YAML, with one line for each step and without default values.
#include <cmath>
#include <concepts>
#include <format>
#include <utility>

#include "host/scenario/number.hpp"
#include "host/scenario/scenario.hpp"
#include "host/scenario/yaml.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

Value to_value(Value value) { return value; }
Value to_value(const std::string& text) { return Value::scalar(text); }
Value to_value(Dispatch dispatch) {
  return Value::scalar(dispatch == Dispatch::block ? "block" : "thread");
}
Value to_value(BlockOrder order) {
  return Value::scalar(order == BlockOrder::any ? "any" : "index");
}
Value to_value(OptionalDomain domain) { return Value::scalar(std::string(name_of(*domain))); }

template <class T>
  requires std::is_arithmetic_v<T>
Value to_value(T number) {
  if constexpr (std::is_floating_point_v<T>) return Value::scalar(format_float(number));
  return Value::scalar(std::format("{}", number));
}

Value to_value(Number number) {
  if (!is_integer(number) || std::abs(number) >= 0x1p64L)
    return to_value(static_cast<double>(number));
  return Value::scalar(std::format("{:.0f}", number));
}

template <class T>
Value to_value(const std::optional<T>& optional) {
  return optional ? to_value(*optional) : Value();
}

Value to_value(const Extent& extent) {
  if (extent.volume() == extent.x) return to_value(extent.x);
  return Value::list({to_value(extent.x), to_value(extent.y), to_value(extent.z)});
}

Value to_value(const SourceLine& location) {
  return to_value(location.line == 0 ? location.file
                                     : std::format("{}:{}", location.file, location.line));
}

template <class T>
Value to_value(const std::vector<T>& items) {
  std::vector<Value> values;
  values.reserve(items.size());
  for (const T& item : items) values.push_back(to_value(item));
  return values.empty() ? Value() : Value::list(std::move(values));
}

/// Omits absent values and default values.
class MapBuilder {
 public:
  template <class T>
  MapBuilder& add(const std::string& key, const T& item) {
    if (const Value value = to_value(item); !value.is_absent())
      members_.push_back(value.with_key(key));
    return *this;
  }
  template <class T>
  MapBuilder& add(const std::string& key, const T& item,
                  const std::type_identity_t<T>& default_value) {
    return item == default_value ? *this : add(key, item);
  }
  Value build() const { return members_.empty() ? Value() : Value::map(members_); }

 private:
  std::vector<Value> members_;
};

/// Formats `map` in block style, with one member on each line.
std::string format_block(const Value& map, std::string_view first_indent, std::string_view indent) {
  std::string text;
  for (const Value& member : map.items()) {
    const std::string flow = format_flow_yaml(Value::map({member}));
    text += std::format("{}{}\n", text.empty() ? first_indent : indent,
                        std::string_view(flow).substr(1, flow.size() - 2));
  }
  return text;
}

class ScenarioWriter {
 public:
  ScenarioWriter(const Scenario& scenario, const std::filesystem::path& directory)
      : scenario_(scenario), directory_(std::filesystem::current_path() / directory) {}

  std::string format() const {
    std::string text = format_block(convert_settings(), "", "");
    if (!scenario_.kernels.empty()) text += "kernels:\n";
    for (const KernelSpec& spec : scenario_.kernels)
      text += format_block(convert_kernel(spec), "  - ", "    ");
    if (!scenario_.buffers.empty()) text += "buffers:\n";
    for (const BufferSpec& spec : scenario_.buffers)
      text += format_block(convert_buffer(spec), "  ", "  ");
    if (!scenario_.suppressions.empty()) text += "suppressions:\n";
    for (const auto& [kind, locations, reason, line] : scenario_.suppressions) {
      MapBuilder members;
      members.add("kind", std::string(name_of(kind))).add("at", locations).add("reason", reason);
      text += format_block(members.build(), "  - ", "    ");
    }
    text += scenario_.steps.empty() ? "steps: []\n" : "steps:\n";
    for (const Step& step : scenario_.steps) {
      const Value member = std::visit(
          [this](const auto& action) { return this->convert_step(action); }, step.action);
      text += format_block(Value::map({member}), "  - ", "");
    }
    return text;
  }

 private:
  Value convert_path(const std::filesystem::path& file) const {
    return file.empty() ? Value() : Value::scalar(std::filesystem::proximate(file, directory_));
  }
  Value convert_source_override(const std::filesystem::path& file) const {
    return file == scenario_.source ? Value() : convert_path(file);
  }

  Value convert_settings() const {
    std::vector<Value> directories;
    directories.reserve(scenario_.include_dirs.size());
    for (const std::filesystem::path& directory : scenario_.include_dirs)
      directories.push_back(convert_path(directory));
    MapBuilder device;
    const auto add_limit = [&](const char* key, auto field) {
      device.add(key, scenario_.device.*field, DeviceLimits().*field);
    };
    add_limit("resident_blocks", &DeviceLimits::resident_blocks);
    add_limit("multiprocessors", &DeviceLimits::multiprocessors);
    add_limit("blocks_per_multiprocessor", &DeviceLimits::blocks_per_multiprocessor);
    add_limit("threads_per_multiprocessor", &DeviceLimits::threads_per_multiprocessor);
    add_limit("shared_bytes_per_multiprocessor", &DeviceLimits::shared_bytes_per_multiprocessor);
    add_limit("stack_bytes", &DeviceLimits::stack_bytes);
    add_limit("block_order", &DeviceLimits::block_order);
    return MapBuilder()
        .add("source", convert_path(scenario_.source))
        .add("defines", scenario_.defines)
        .add("include_dirs", directories)
        .add("schedules", scenario_.schedules)
        .add("device", device.build())
        .build();
  }

  Value convert_kernel(const KernelSpec& spec) const {
    MapBuilder members, ranges, lengths;
    for (const ArrayLength& length : spec.lengths) lengths.add(length.array, length.count);
    members.add("id", spec.config.id)
        .add("handler", spec.handler)
        .add("source", convert_source_override(spec.source));
    const RingKernelConfig defaults;
    const auto add_setting = [&](const char* key, auto field) {
      members.add(key, spec.config.*field, defaults.*field);
    };
    add_setting("block_size", &RingKernelConfig::block_size);
    add_setting("grid_size", &RingKernelConfig::grid_size);
    add_setting("dispatch", &RingKernelConfig::dispatch);
    add_setting("cooperative_groups", &RingKernelConfig::cooperative_groups);
    add_setting("queue_capacity", &RingKernelConfig::queue_capacity);
    add_setting("enable_k2k", &RingKernelConfig::enable_k2k);
    add_setting("enable_hlc", &RingKernelConfig::enable_hlc);
    add_setting("message_size", &RingKernelConfig::message_size);
    add_setting("response_size", &RingKernelConfig::response_size);
    add_setting("idle_sleep_ns", &RingKernelConfig::idle_sleep_ns);
    add_setting("shared_bytes", &RingKernelConfig::shared_bytes);
    add_setting("domain", &RingKernelConfig::domain);
    add_setting("metrics_capacity", &RingKernelConfig::metrics_capacity);
    for (const Range& range : spec.ranges)
      ranges.add(range.field, std::vector{range.low, range.high});
    return members.add("state", spec.state)
        .add("ranges", ranges.build())
        .add("ignore", spec.ignore)
        .add("lengths", lengths.build())
        .build();
  }

  Value convert_buffer(const BufferSpec& spec) const {
    MapBuilder members;
    members.add("type", spec.type).add("count", spec.count).add("fill", spec.fill);
    members.add("values", spec.values).add("file", convert_path(spec.file));
    return Value::map({members.build().with_key(spec.name)});
  }

  Value convert_step(const SendStep& send) const {
    MapBuilder members;
    members.add("to", send.to).add("file", convert_path(send.file));
    if (send.file.empty() && send.messages.size() == 1) members.add("message", send.messages[0]);
    if (send.file.empty() && send.messages.size() != 1)
      members.add("messages", Value::list(send.messages));
    return members.add("repeat", send.repeat, 1).build().with_key("send");
  }

  Value convert_step(const ReceiveStep& receive) const {
    MapBuilder members;
    members.add("from", receive.from).add("count", receive.count);
    members.add("unordered", receive.unordered, false).add("expect", receive.expect);
    members.add("expect_file", convert_path(receive.expect_file))
        .add("tolerance", receive.tolerance, 0);
    return members.build().with_key("receive");
  }

  Value convert_step(const LaunchStep& launch) const {
    MapBuilder members;
    members.add("kernel", launch.kernel).add("source", convert_source_override(launch.source));
    members.add("grid", launch.shape.grid)
        .add("block", launch.shape.block)
        .add("args", launch.args);
    members.add("shared_bytes", launch.shape.shared_bytes, 0);
    return members.add("cooperative", launch.shape.cooperative, false).build().with_key("launch");
  }

  Value convert_step(const BufferCheckStep& check) const {
    MapBuilder members;
    members.add("buffer", check.buffer).add("offset", check.offset, 0).add("equals", check.equals);
    members.add("equals_file", convert_path(check.equals_file))
        .add("tolerance", check.tolerance, 0);
    return members.build().with_key("check");
  }

  Value convert_step(const KernelCheckStep& check) const {
    MapBuilder members;
    members.add("kernel", check.kernel).add("state", check.state).add("control", check.control);
    members.add("metrics", check.metrics).add("alerts", check.alerts);
    return members.add("tolerance", check.tolerance, 0).build().with_key("check");
  }

  Value convert_step(const LifecycleStep& lifecycle) const {
    constexpr const char* kKeys[] = {"activate", "deactivate", "terminate"};
    return to_value(lifecycle.kernel).with_key(kKeys[static_cast<int>(lifecycle.change)]);
  }

  const Scenario& scenario_;
  std::filesystem::path directory_;
};

}  // namespace

std::string format_scenario(const Scenario& scenario, const std::filesystem::path& directory) {
  return ScenarioWriter(scenario, directory).format();
}

}  // namespace ring
