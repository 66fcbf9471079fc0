#include "host/scenario/gpu/recording.hpp"

#include <algorithm>
#include <charconv>
#include <format>

#include "host/frontend/inputs.hpp"
#include "host/frontend/program.hpp"
#include "host/scenario/limits.hpp"
#include "host/scenario/run/plan.hpp"
#include "host/scenario/yaml.hpp"
#include "host/system/files.hpp"
#include "host/system/text.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

constexpr std::uint64_t kRecordingVersion = 1;
constexpr std::size_t kScalarsPerLine = 16;

std::string compute_source_hash(const Plan& plan) {
  std::string parts;
  for (const Plan::Unit& unit : plan.units) parts += unit.source.program()->compute_source_hash();
  std::vector<std::string> defines = plan.scenario.defines;
  std::ranges::sort(defines);
  return compute_hash(std::format("{}\n{}", parts, join(defines, "\n")));
}

/// Covers the scenario file, the messages and the initial buffers. So input data counts in any
/// file, and expected values in other files do not.
std::string compute_scenario_hash(const Plan& plan) {
  std::string parts = compute_hash(normalize_text(read_file(plan.scenario.file).value_or("")));
  const auto add = [&](const Bytes& bytes) {
    parts += compute_hash({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  };
  for (const Plan::Buffer& buffer : plan.buffers) add(buffer.contents);
  for (const Plan::Step& step : plan.steps) {
    if (const auto* send = std::get_if<Plan::Send>(&step)) add(send->messages);
  }
  return compute_hash(parts);
}

std::string quote_yaml(const std::string& text) { return format_flow_yaml(Value::scalar(text)); }

/// A transcript's pointers are numbers, where a scenario's are buffers' names.
TypeRef replace_pointers_with_integers(const TypeRef& type) {
  if (!type) return nullptr;
  if (type->kind == Type::Kind::pointer) return get_builtin_type("u64");
  Type copy = *type;
  copy.element = replace_pointers_with_integers(copy.element);
  for (Field& field : copy.fields) field.type = replace_pointers_with_integers(field.type);
  return std::make_shared<const Type>(std::move(copy));
}

class RecordingReader {
 public:
  RecordingReader(const Plan& plan, const std::filesystem::path& file)
      : plan_(plan),
        file_(std::filesystem::absolute(file)),
        text_(decode_text(read_input_file(file_, limits::kDataFileBytes), file_)),
        rest_(text_) {}

  GpuRun read() {
    GpuRun run = read_header();
    for (const Plan::Kernel& kernel : plan_.kernels) {
      run.outcome.transcript.kernels.push_back(read_kernel(kernel.handler));
    }
    for (const Plan::Buffer& buffer : plan_.buffers) {
      run.outcome.transcript.buffers.push_back(read_buffer(buffer));
    }
    if (read_line()) throw_error("the recording should have ended before this line");
    return run;
  }

 private:
  [[noreturn]] void throw_error(const std::string& cause) const {
    throw Error({file_, std::max(line_number_, 1U)}, cause);
  }

  /// Advances to the next line that is neither blank nor a comment, if there is one.
  bool read_line() {
    while (!rest_.empty()) {
      const std::string_view text = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(rest_.size(), text.size() + 1));
      ++line_number_;
      const std::size_t start = text.find_first_not_of(" \t");
      if (start == std::string_view::npos || text[start] == '#') continue;
      if (text[start] != '{') throw_error("this is not a line of a recording");
      line_ = parse_json_line(text, file_, line_number_);
      return true;
    }
    return false;
  }

  const Value& get_member(std::string_view key) const {
    const Value* value = line_.find(key);
    if (value == nullptr) throw_error(std::format("expected a line with {}", quote(key)));
    return *value;
  }

  /// The member of the next line.
  const Value& read_member(std::string_view key) {
    if (!read_line())
      throw_error(std::format("the recording ends early, before a line with {}", quote(key)));
    return get_member(key);
  }

  std::uint64_t parse_integer(const Value& value) const {
    const std::string& text = value.text();
    std::uint64_t result = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), result);
    if (error != std::errc() || *end != '\0')
      throw_error(quote(value.key()) + " must be a whole number");
    return result;
  }

  void open_section(std::string_view key, const std::string& name) {
    if (read_member(key).text() != name)
      throw_error(std::format("expected the {} {}", key, quote(name)));
  }

  GpuRun read_header() {
    const std::uint64_t version = parse_integer(read_member("recording"));
    if (version != kRecordingVersion) {
      throw_error(std::format("this recording has version {}, and this ringsim reads version {}",
                              version, kRecordingVersion));
    }
    GpuRun run{get_member("gpu").text(), get_member("driver").text()};
    const auto require_hash = [&](std::string_view key, const std::string& hash, const char* what) {
      if (get_member(key).text() == hash) return;
      throw_error(
          std::format("the recording is stale: it was made from {}; make it again on a GPU, "
                      "with `ringsim record`",
                      what));
    };
    read_member("source_hash");
    require_hash("source_hash", compute_source_hash(plan_), "other source code or defines");
    require_hash("scenario_hash", compute_scenario_hash(plan_), "another scenario or other data");
    return run;
  }

  Transcript::Kernel read_kernel(const AnyHandler& handler) {
    Transcript::Kernel kernel{
        .id = handler.config.id, .reply_type = handler.response, .state_type = handler.state};
    open_section("kernel", kernel.id);
    const std::uint64_t count = parse_integer(get_member("replies"));
    if (count > 0 && !handler.response) throw_error(kernel.id + " never replies");
    const TypeRef reply_type = replace_pointers_with_integers(handler.response);
    while (kernel.replies.size() < count) {
      Transcript::Reply& reply = kernel.replies.emplace_back();
      encoder_.append(*reply_type, read_member("reply"), "reply", reply.bytes);
      if (const Value* request = line_.find("to")) reply.request = parse_integer(*request);
    }
    if (const TypeRef state_type = replace_pointers_with_integers(handler.state)) {
      encoder_.append(*state_type, read_member("state"), "state", kernel.state);
    }
    return kernel;
  }

  Transcript::Buffer read_buffer(const Plan::Buffer& planned) {
    Transcript::Buffer buffer{planned.options.name, planned.options.element};
    open_section("buffer", buffer.name);
    const TypeRef element = replace_pointers_with_integers(buffer.element);
    while (buffer.bytes.size() < planned.bytes) {
      const std::size_t index = buffer.bytes.size() / element->size;
      if (parse_integer(read_member("at")) != index)
        throw_error(std::format("expected element {}", index));
      for (const Value& value : get_member("values").items()) {
        encoder_.append(*element, value, buffer.name, buffer.bytes);
      }
    }
    if (buffer.bytes.size() > planned.bytes)
      throw_error(buffer.name + " has fewer elements than this");
    return buffer;
  }

  const Plan& plan_;
  const std::string file_, text_;
  const Encoder encoder_{file_};
  std::string_view rest_;
  unsigned line_number_ = 0;
  Value line_;
};

void append_kernel(const AnyHandler& handler, const Transcript::Kernel& kernel, std::string& text) {
  text +=
      std::format("\n{{kernel: {}, replies: {}}}\n", quote_yaml(kernel.id), kernel.replies.size());
  for (const Transcript::Reply& reply : kernel.replies) {
    text += std::format("{{{}reply: {}}}\n",
                        reply.request ? std::format("to: {}, ", *reply.request) : "",
                        format_value(*handler.response, reply.bytes.data()));
  }
  if (handler.state) {
    text += std::format("{{state: {}}}\n", format_value(*handler.state, kernel.state.data()));
  }
}

void append_buffer(const TypeRef& element, const Transcript::Buffer& buffer, std::string& text) {
  text += std::format("\n{{buffer: {}}}\n", quote_yaml(buffer.name));
  const std::size_t count = buffer.bytes.size() / element->size;
  const std::size_t elements_per_line = is_scalar(*element) ? kScalarsPerLine : 1;
  for (std::size_t index = 0; index < count; index += elements_per_line) {
    std::vector<std::string> values;
    for (std::size_t i = index; i < std::min(index + elements_per_line, count); ++i) {
      values.push_back(format_value(*element, &buffer.bytes[i * element->size]));
    }
    text += std::format("{{at: {}, values: [{}]}}\n", index, join(values, ", "));
  }
}

}  // namespace

std::string format_recording(const Plan& plan, const GpuRun& run) {
  std::string text = std::format(
      "# Made on a GPU by `ringsim record`, for `ringsim diff --against`.\n"
      "{{recording: {}, scenario: {}, gpu: {}, driver: {}}}\n"
      "{{source_hash: {}, scenario_hash: {}}}\n",
      kRecordingVersion, quote_yaml(plan.scenario.file.filename()), quote_yaml(run.gpu),
      quote_yaml(run.driver), compute_source_hash(plan), compute_scenario_hash(plan));
  for (std::size_t i = 0; i < plan.kernels.size(); ++i) {
    append_kernel(plan.kernels[i].handler, run.outcome.transcript.kernels[i], text);
  }
  for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
    append_buffer(plan.buffers[i].options.element, run.outcome.transcript.buffers[i], text);
  }
  return text;
}

GpuRun read_recording(const Plan& plan, const std::filesystem::path& file) {
  return RecordingReader(plan, file).read();
}

}  // namespace ring
