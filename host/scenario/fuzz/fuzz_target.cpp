#include "host/scenario/fuzz/fuzz_target.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ring {
namespace {

std::vector<std::size_t> select_target_kernels(const Plan& plan) {
  std::vector<std::size_t> all(plan.kernels.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::size_t> targets = all;
  std::erase_if(targets, [&](std::size_t kernel) {
    const KernelSpec& spec = plan.scenario.kernels[kernel];
    const auto sends_to_it = [&](const Plan::Step& step) {
      const auto* send = std::get_if<Plan::Send>(&step);
      return send != nullptr && send->kernel == kernel;
    };
    return spec.config.enable_k2k && spec.ranges.empty() &&
           std::ranges::none_of(plan.steps, sends_to_it);
  });
  return targets.empty() ? all : targets;
}

}  // namespace

FuzzTarget::FuzzTarget(const Plan& plan)
    : base_plan_(plan), kernel_indices_(select_target_kernels(plan)) {
  if (kernel_indices_.empty()) {
    throw Error(plan.scenario.at(0), "there is no ring kernel to send messages to");
  }
  for (const std::size_t kernel : kernel_indices_) {
    const KernelSpec& spec = plan.scenario.kernels[kernel];
    const AnyHandler& handler = plan.kernels[kernel].handler;
    try {
      input_space_.spaces.emplace_back(handler.request, spec.ranges,
                                       plan.kernels[kernel].request_lengths);
    } catch (const Error& error) {
      throw Error(plan.scenario.at(spec.line), error.cause());
    }
    const std::vector<generate::Number> hints = generate::extract_integer_literals(handler.file);
    input_space_.hints.insert(input_space_.hints.end(), hints.begin(), hints.end());
  }

  base_plan_.steps = {};
  base_plan_.scenario.steps = {};
  base_plan_.scenario.schedules.reset();
  for (Plan::Kernel& kernel : base_plan_.kernels) kernel.receives.clear();
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (std::holds_alternative<Plan::Send>(plan.steps[i])) break;
    if (!std::holds_alternative<Plan::Launch>(plan.steps[i])) continue;
    base_plan_.steps.push_back(plan.steps[i]);
    base_plan_.scenario.steps.push_back(plan.scenario.steps[i]);
  }
}

void FuzzTarget::append_send(Plan& plan, const generate::Message& message) const {
  const std::size_t kernel = get_kernel_index(message);
  const auto* last = plan.steps.empty() ? nullptr : std::get_if<Plan::Send>(&plan.steps.back());
  if (last == nullptr || last->kernel != kernel) append_step(plan, Plan::Send{kernel});
  Bytes& messages = std::get<Plan::Send>(plan.steps.back()).messages;
  messages.insert(messages.end(), message.bytes.begin(), message.bytes.end());
}

void append_step(Plan& plan, Plan::Step step) {
  plan.steps.push_back(std::move(step));
  plan.scenario.steps.emplace_back();
}

Plan make_random_plan(const Plan& plan, std::uint64_t count, std::uint64_t seed) {
  const FuzzTarget target(plan);
  Plan random_plan = target.get_base_plan();
  for (const auto& message : generate::generate_sequence(target.get_input_space(), count, seed))
    target.append_send(random_plan, message);
  return random_plan;
}

}  // namespace ring
