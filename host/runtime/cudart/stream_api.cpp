// The runtime's functions for streams, events and host functions.
#include <pthread.h>

#include "host/runtime/cudart/cuda_context.hpp"

namespace ring::cudart {
namespace {

constexpr unsigned kNonBlockingFlag = 1;
constexpr unsigned kDisableTimingFlag = 2;
constexpr int kHighestPriority = -5;

void create_stream(Handle* stream, unsigned flags, int priority) {
  require(flags <= kNonBlockingFlag);
  store_result(stream, cuda_context->create_handle());
  cuda_context->streams[*stream] = {.is_blocking = flags != kNonBlockingFlag,
                                    .priority = std::clamp(priority, kHighestPriority, 0)};
}

const CudaStream& get_stream(Handle stream) {
  return cuda_context->streams.at(cuda_context->resolve_stream(stream));
}

void create_event(Handle* event, unsigned flags) {
  require(flags < 8);
  store_result(event, cuda_context->create_handle());
  cuda_context->events[*event] = {.has_timing = (flags & kDisableTimingFlag) == 0};
}

CudaEvent& get_event(Handle event) {
  require(cuda_context->events.contains(event), Status::invalid_resource_handle);
  return cuda_context->events.at(event);
}

void record_event(Handle event, Handle stream) {
  get_event(event);
  OperationRef operation = cuda_context->enqueue(stream, {});
  get_event(event).operation = std::move(operation);
}

// Other threads may run during these two, so they own the operation.
void query_operation(OperationRef operation) {  // NOLINT(performance-unnecessary-value-param)
  require(!operation || get_backend().query(operation), Status::not_ready);
  process->flush_device_output();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
void synchronize_with(OperationRef operation, std::string_view what) {
  get_backend().take_step();
  CudaContext::wait_for(operation, what);
}

float get_elapsed_ms(Handle start, Handle end) {
  const auto get_time_ns = [](const CudaEvent& event) {
    require(event.operation && event.has_timing, Status::invalid_resource_handle);
    const std::optional<std::uint64_t> time = get_backend().get_completion_time_ns(event.operation);
    require(time.has_value(), Status::not_ready);
    return static_cast<double>(*time);
  };
  const double start_ns = get_time_ns(get_event(start));
  const double elapsed_ns = get_time_ns(get_event(end)) - start_ns;
  // Programs divide by the result, and a GPU's is never zero.
  constexpr double kResolutionNs = 500;
  return static_cast<float>((elapsed_ns < 0 ? elapsed_ns : elapsed_ns + kResolutionNs) / 1e6);
}

/// As in NVIDIA's runtime, one thread runs the host functions of all streams.
void* run_host_functions(void* /*argument*/) {
  is_in_host_function = true;
  for (;;) enter_runtime([] { get_backend().run_host_function(call_program); });
}

void enqueue_host_function(Handle stream, HostFunction function) {
  if (pthread_t handle{}; !std::exchange(cuda_context->has_host_function_thread, true))
    create_host_thread(&handle, nullptr, run_host_functions, nullptr);
  cuda_context->enqueue(stream, {std::move(function)});
}

}  // namespace

RINGSIM_API(cudaStreamCreate, (Handle * stream), create_stream(stream, 0, 0))
RINGSIM_API(cudaStreamCreateWithFlags, (Handle * stream, unsigned flags),
            create_stream(stream, flags, 0))
RINGSIM_API(cudaStreamCreateWithPriority, (Handle * stream, unsigned flags, int priority),
            create_stream(stream, flags, priority))
RINGSIM_API(cudaStreamDestroy, (Handle stream),
            require(stream != kLegacyStream && cuda_context->streams.erase(stream) != 0,
                    Status::invalid_resource_handle))
RINGSIM_API(cudaDeviceGetStreamPriorityRange, (int* lowest, int* highest), if (lowest) * lowest = 0;
            if (highest) * highest = kHighestPriority)
RINGSIM_STREAM_API(cudaStreamGetFlags, _ptsz, (Handle stream, unsigned* flags),
                   store_result(flags, get_stream(stream).is_blocking ? 0 : kNonBlockingFlag))
RINGSIM_STREAM_API(cudaStreamGetPriority, _ptsz, (Handle stream, int* priority),
                   store_result(priority, get_stream(stream).priority))
RINGSIM_STREAM_API(cudaStreamGetId, _ptsz, (Handle stream, std::uint64_t* id),
                   store_result(id, cuda_context->resolve_stream(stream)))
RINGSIM_STREAM_API(cudaStreamGetDevice, _ptsz, (Handle stream, int* device), get_stream(stream);
                   store_result(device, 0))
RINGSIM_STREAM_API(cudaStreamIsCapturing, _ptsz, (Handle stream, int* status), get_stream(stream);
                   store_result(status, 0))
RINGSIM_STREAM_API(cudaStreamSetAttribute, _ptsz, (Handle stream), get_stream(stream))
RINGSIM_STREAM_API(cudaStreamQuery, _ptsz, (Handle stream),
                   query_operation(cuda_context->get_stream_end(stream)))
RINGSIM_STREAM_API(cudaStreamSynchronize, _ptsz, (Handle stream),
                   synchronize_with(cuda_context->get_stream_end(stream), "the work in the stream"))
RINGSIM_STREAM_API(cudaStreamWaitEvent, _ptsz, (Handle stream, Handle event),
                   cuda_context->enqueue(stream, {.dependencies = {get_event(event).operation}}))
RINGSIM_STREAM_API(cudaLaunchHostFunc, _ptsz,
                   (Handle stream, void (*function)(void*), void* argument),
                   require(function != nullptr);
                   enqueue_host_function(stream, [=] { function(argument); }))
RINGSIM_STREAM_API(cudaStreamAddCallback, _ptsz,
                   (Handle stream, void (*function)(Handle, Status, void*), void* argument),
                   require(function != nullptr);
                   enqueue_host_function(stream,
                                         [=] { function(stream, Status::success, argument); }))

RINGSIM_API(cudaEventCreate, (Handle * event), create_event(event, 0))
RINGSIM_API(cudaEventCreateWithFlags, (Handle * event, unsigned flags), create_event(event, flags))
RINGSIM_API(cudaEventDestroy, (Handle event), get_event(event); cuda_context->events.erase(event))
RINGSIM_STREAM_API(cudaEventRecord, _ptsz, (Handle event, Handle stream),
                   record_event(event, stream))
RINGSIM_STREAM_API(cudaEventRecordWithFlags, _ptsz, (Handle event, Handle stream),
                   record_event(event, stream))
RINGSIM_API(cudaEventQuery, (Handle event), query_operation(get_event(event).operation))
RINGSIM_API(cudaEventSynchronize, (Handle event),
            synchronize_with(get_event(event).operation, "the event"))
RINGSIM_API(cudaEventElapsedTime, (float* milliseconds, Handle start, Handle end),
            store_result(milliseconds, get_elapsed_ms(start, end)))

}  // namespace ring::cudart
