#include "host/scenario/fuzz/fuzz_case.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "host/scenario/yaml.hpp"

namespace ring {
namespace {

/// Each message is a separate step, as in the saved scenario.
class CasePlanBuilder {
 public:
  CasePlanBuilder(const FuzzTarget& target, const FuzzCase& fuzz_case)
      : target_(target),
        case_(fuzz_case),
        plan_(target.get_base_plan()),
        queued_counts_(plan_.kernels.size()) {}

  Plan build() && {
    for (std::size_t i = 0; i < plan_.kernels.size(); ++i) {
      plan_.kernels[i].start.queue_capacity = case_.capacities[i];
    }
    for (const generate::Message& message : case_.messages) {
      const std::size_t kernel = target_.get_kernel_index(message);
      if (case_.send_pattern == SendPattern::burst) reserve_burst_slot(kernel);
      append_step(plan_, Plan::Send{kernel, message.bytes});
      if (case_.send_pattern == SendPattern::lockstep)
        append_step(plan_, Plan::KernelCheck{kernel});
    }
    activate_kernels();
    return std::move(plan_);
  }

 private:
  /// A burst has at most the capacity of the ring, because further messages would be streamed.
  void reserve_burst_slot(std::size_t kernel) {
    if (queued_counts_[kernel] == case_.capacities[kernel]) {
      activate_kernels();
      append_step(plan_, Plan::KernelCheck{kernel});
    }
    if (queued_counts_[kernel]++ == 0)
      append_step(plan_, Plan::Lifecycle{kernel, LifecycleStep::Change::deactivate});
  }

  void activate_kernels() {
    for (std::size_t kernel = 0; kernel < queued_counts_.size(); ++kernel) {
      if (std::exchange(queued_counts_[kernel], 0) == 0) continue;
      append_step(plan_, Plan::Lifecycle{kernel, LifecycleStep::Change::activate});
    }
  }

  const FuzzTarget& target_;
  const FuzzCase& case_;
  Plan plan_;
  std::vector<unsigned>
      queued_counts_;  // for each kernel, which is inactive if its count is positive
};

/// Removes the trailing zeros of lists, which the reader restores.
Value trim_trailing_zeros(const Type& type, const Value& value, const std::byte* bytes) {
  if (value.is_scalar()) return value;
  std::vector<Value> items;
  if (value.is_map()) {
    for (const Value& item : value.items()) {
      const Field& field = *find_field(type, item.key());
      items.push_back(
          trim_trailing_zeros(*field.type, item, bytes + field.offset).with_key(item.key()));
    }
    return Value::map(std::move(items));
  }
  std::size_t used = type.size;
  while (used > 0 && bytes[used - 1] == std::byte{0}) --used;
  for (std::size_t at = 0; at < used; at += type.element->size) {
    items.push_back(trim_trailing_zeros(*type.element, value.items()[items.size()], bytes + at));
  }
  return Value::list(std::move(items));
}

}  // namespace

FuzzCase generate_case(const FuzzTarget& target, std::uint64_t seed, std::uint64_t index,
                       std::size_t max_messages) {
  std::mt19937_64 rng(seed * 0x9e3779b97f4a7c15 + index);
  const auto draw_uniform = [&](std::uint64_t count) { return rng() % count; };

  const std::uint64_t max_length =
      draw_uniform(32) == 0 && index > 64 ? max_messages : 4 << draw_uniform(4);
  const std::size_t length =
      1 + draw_uniform(std::min({max_length, index + 1, std::uint64_t{max_messages}}));
  FuzzCase fuzz_case{generate::generate_sequence(target.get_input_space(), length, rng())};
  constexpr SendPattern kSendPatterns[] = {SendPattern::stream, SendPattern::stream,
                                           SendPattern::lockstep, SendPattern::burst};
  fuzz_case.send_pattern = kSendPatterns[draw_uniform(std::size(kSendPatterns))];
  const bool uses_small_queues = draw_uniform(2) == 0;
  for (const KernelSpec& spec : target.get_base_plan().scenario.kernels) {
    const unsigned capacity = spec.config.queue_capacity;
    fuzz_case.capacities.push_back(uses_small_queues ? std::min(capacity, 1U << draw_uniform(4))
                                                     : capacity);
  }
  return fuzz_case;
}

Plan make_case_plan(const FuzzTarget& target, const FuzzCase& fuzz_case) {
  return CasePlanBuilder(target, fuzz_case).build();
}

Scenario make_case_scenario(const FuzzTarget& target, const FuzzCase& fuzz_case) {
  const Plan plan = make_case_plan(target, fuzz_case);
  Scenario scenario = plan.scenario;
  for (std::size_t i = 0; i < scenario.kernels.size(); ++i) {
    scenario.kernels[i].config.queue_capacity = fuzz_case.capacities[i];
  }
  const auto id = [&](std::size_t kernel) { return scenario.kernels[kernel].config.id; };
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    auto& action = scenario.steps[i].action;
    if (const auto* send = std::get_if<Plan::Send>(&plan.steps[i])) {
      const TypeRef used_type =
          plan.kernels[send->kernel].request_lengths.get_used_type(send->messages.data());
      const Type& type = *used_type;
      const Value message = parse_yaml(format_value(type, send->messages.data()));
      action =
          SendStep{id(send->kernel), {trim_trailing_zeros(type, message, send->messages.data())}};
    } else if (const auto* check = std::get_if<Plan::KernelCheck>(&plan.steps[i])) {
      action = KernelCheckStep{id(check->kernel)};
    } else if (const auto* lifecycle = std::get_if<Plan::Lifecycle>(&plan.steps[i])) {
      action = LifecycleStep{lifecycle->change, id(lifecycle->kernel)};
    }
  }
  return scenario;
}

}  // namespace ring
