#include "host/runtime/cudart/cuda_context.hpp"

#include <format>

namespace ring::cudart {

constinit thread_local ApiCall current_call;
constinit thread_local Status last_error = Status::success;
constinit thread_local bool is_in_host_function = false;
constinit CudaContext* cuda_context = nullptr;

namespace {

constinit thread_local Handle per_thread_stream = 0;

}  // namespace

CudaAllocation* CudaContext::find_allocation(const void* address) {
  const auto next = allocations.upper_bound(address);
  if (next == allocations.begin()) return nullptr;
  CudaAllocation& allocation = std::prev(next)->second;
  return address < allocation.address + allocation.bytes ? &allocation : nullptr;
}

Handle CudaContext::resolve_stream(Handle stream) {
  if (stream == 0) stream = current_call.has_per_thread_default ? kPerThreadStream : kLegacyStream;
  if (stream == kPerThreadStream) {
    if (per_thread_stream == 0) per_thread_stream = create_handle();
    return streams.try_emplace(per_thread_stream).first->first;
  }
  require(streams.contains(stream), Status::invalid_resource_handle);
  return stream;
}

OperationRef CudaContext::enqueue(Handle handle, OperationRequest request, bool is_programmatic) {
  get_backend().take_step();
  handle = resolve_stream(handle);
  CudaStream& stream = streams.at(handle);
  (is_programmatic ? request.programmatic_dependency : request.dependencies.emplace_back()) =
      stream.last_operation;
  if (handle == kLegacyStream) {
    for (auto& [other, operation] : std::exchange(blocking_stream_ends_, {}))
      request.dependencies.push_back(std::move(operation));
  } else if (stream.is_blocking) {
    request.dependencies.push_back(streams.at(kLegacyStream).last_operation);
  }
  if (request.name.empty()) request.name = current_call.name;
  if (!std::holds_alternative<std::monostate>(request.action))
    request.site = process->capture_site();
  stream.last_operation = get_backend().enqueue(std::move(request));
  if (handle != kLegacyStream && stream.is_blocking)
    blocking_stream_ends_[handle] = stream.last_operation;
  return stream.last_operation;
}

OperationRef CudaContext::get_stream_end(Handle stream) {
  stream = resolve_stream(stream);
  if (stream == kLegacyStream && !blocking_stream_ends_.empty()) return enqueue(stream, {});
  return streams.at(stream).last_operation;
}

void CudaContext::wait_for(const OperationRef& operation, std::string_view what) {
  if (operation)
    get_backend().wait_for(operation, std::format("in {}() for {}", current_call.name, what));
  process->flush_device_output();
}

void CudaContext::synchronize_device(std::string_view what) {
  get_backend().take_step();
  wait_for(get_backend().enqueue({.depends_on_all = true}), what);
}

const std::shared_ptr<const KernelModule>& CudaContext::get_module(const void* wrapper,
                                                                   std::uint32_t group_index) {
  DeviceImage& image = images.get_image(wrapper);
  if (!image.is_compiled(group_index)) {
    process->channel.send(MessageKind::compiling, true);
    image.get_module(group_index, process->request);
    process->channel.send(MessageKind::compiling, false);
    process->result.compiled_groups.push_back(
        {reinterpret_cast<std::uintptr_t>(wrapper), group_index});
  }
  return image.get_module(group_index, process->request);
}

CudaAllocation& CudaContext::get_variable(const void* symbol) {
  // The name of a managed variable is the variable itself.
  CudaAllocation* known = find_allocation(symbol);
  if (known && known->address == symbol && known->kind == CudaAllocation::Kind::managed_variable)
    return *known;
  require(variables.contains(symbol), Status::invalid_symbol);
  const auto& [wrapper, name, is_managed] = variables.at(symbol);
  const ImageVariable& declared = images.get_image(wrapper).get_variable(name);
  const auto& module = get_module(wrapper, declared.group_index);
  const Variable& variable = find_compiled_variable(*module, declared);
  std::byte* address = get_backend().load_variable(module, variable, is_managed);
  if (is_managed) hook_state.other_memory.extend({address, variable.bytes});
  using enum CudaAllocation::Kind;
  return allocations[address] = {address, variable.bytes,
                                 is_managed ? managed_variable : device_variable};
}

Status run_api_call(const void* frame, ApiCall call, void (*function)(void*), void* argument) {
  // A thread that the simulator does not schedule, or a destructor that runs after the result.
  if (!is_program_code) return Status::not_permitted;
  Status status = Status::success;
  auto run = [&] {
    current_call = call;
    try {
      require(!is_in_host_function, Status::not_permitted);
      function(argument);
    } catch (const Status error) {
      status = error;
      if (error != Status::not_ready) last_error = error;
    }
  };
  run_in_runtime(frame, [](void* target) { (*static_cast<decltype(run)*>(target))(); }, &run);
  return status;
}

}  // namespace ring::cudart
