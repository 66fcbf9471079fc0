#include "host/scenario/gpu/cuda_export.hpp"

#include <format>

#include "cuda/layout_assertions.hpp"
#include "cuda/nvcc.hpp"
#include "cuda/stack_analysis.hpp"
#include "host/frontend/program.hpp"
#include "host/ring/resident_kernel.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

/// A template kernel exists only where something uses it.
std::string format_template_instances(const Plan::Unit& unit, std::size_t& count) {
  std::string text;
  for (const Named& kernel : unit.spec.kernels) {
    if (kernel.expression.find('<') == std::string::npos) continue;
    text += std::format("auto* ringsim_instance_{} = {};\n", count++, kernel.expression);
  }
  return text;
}

/// What <ringsim/cuda/standalone.hpp> needs to start the kernel.
std::string format_kernel_description(const AnyHandler& handler) {
  const RingLayout layout = make_ring_layout(handler, 0);
  const std::string name = handler.config.kernel_name();
  std::string text = std::format(
      "\ninline ring::standalone::Description describe_{0}() {{\n"
      "  ring::standalone::Description kernel;\n"
      "  kernel.function = {0};\n",
      name);
  const auto set = [&](std::string_view member, const auto& value) {
    text += std::format("  kernel.{} = {};\n", member, value);
  };
  set("name", std::format("\"{}\"", name));
  set("state_bytes", handler.state ? handler.state->size : 0);
  set("shared_bytes", handler.config.shared_bytes);
  set("has_unbounded_stack", hardware::has_unbounded_stack(*handler.program));
  set("layout.id", std::format("{:#x}", layout.id));
  set("layout.capacity", layout.capacity);
  set("layout.request_bytes", layout.request_bytes);
  set("layout.reply_bytes", layout.reply_bytes);
  set("layout.request_slot", layout.request_slot);
  set("layout.reply_slot", layout.reply_slot);
  set("layout.inbox_bytes", layout.inbox_bytes);
  set("layout.block_size", layout.block_size);
  set("layout.grid_size", layout.grid_size);
  set("layout.cooperative", layout.cooperative);
  set("layout.per_thread", layout.per_thread);
  set("layout.metrics_capacity", layout.metrics_capacity);
  set("layout.domain.code", layout.domain.code);
  return text + "  return kernel;\n}\n";
}

std::string format_preamble(const Program& program, bool has_rings) {
  if (const auto& file = program.get_unit().ptx_file; !file.empty())
    throw Error({file, 1}, "a .ptx source has no CUDA C++ to emit");
  std::string command = "nvcc -c -arch=native";
  for (const std::string& flag : get_nvcc_language_flags()) command += ' ' + flag;
  for (const auto& directory : program.get_include_path())
    command += " -I " + quote_for_shell(directory);
  std::erase(command, '\n');
  return std::format("// To compute as the simulator does, build with:\n//   {} THIS_FILE.cu\n{}{}",
                     command, format_define_lines(program.get_unit().options),
                     has_rings ? "#include <ringsim/cuda/standalone.hpp>\n" : "");
}

}  // namespace

std::string export_cuda(const Plan& plan, const std::filesystem::path& source_file) {
  std::string text;
  std::size_t instance_count = 0;
  for (const Plan::Unit& unit : plan.units) {
    std::error_code ignored;
    if (!source_file.empty() && !std::filesystem::equivalent(source_file, unit.spec.file, ignored))
      continue;
    text += text.empty() ? format_preamble(*unit.source.program(), !plan.kernels.empty()) : "\n";
    text += unit.source.cuda() + format_template_instances(unit, instance_count);
    text += hardware::format_layout_assertions(*unit.source.program(), &unit - plan.units.data());
    for (const Plan::Kernel& kernel : plan.kernels) {
      if (kernel.handler.program != unit.source.program()) continue;
      AnyHandler handler = kernel.handler;
      handler.config.queue_capacity = kernel.start.queue_capacity;
      text += format_kernel_description(handler);
    }
  }
  if (text.empty()) {
    throw Error(plan.scenario.at(0),
                "the scenario runs no kernel" +
                    (source_file.empty() ? "" : " from " + source_file.string()));
  }
  return text;
}

}  // namespace ring
