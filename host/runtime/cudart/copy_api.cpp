// The runtime's copies and memsets. Which of them wait follows "API synchronization behavior" in
// the runtime's documentation.
#include <cstring>

#include "host/runtime/cudart/cuda_context.hpp"

namespace ring::cudart {
namespace {

enum class CallMode { synchronous, asynchronous };

constexpr std::string_view kStreamWait =
    "the earlier work in its stream, and then for the transfer";

/// Sets side.is_pageable, and returns the allocation, which must hold all the rows.
const CudaAllocation* classify_side(Transfer::Side& side, const Transfer& transfer,
                                    bool must_be_known) {
  require(side.address != nullptr);
  require(transfer.row_count == 1 || side.row_pitch >= transfer.row_bytes,
          Status::invalid_pitch_value);
  const CudaAllocation* allocation = cuda_context->find_allocation(side.address);
  side.is_pageable = !allocation;
  if (allocation) {
    const __uint128_t span = __uint128_t{transfer.slice_count - 1} * side.slice_pitch +
                             __uint128_t{transfer.row_count - 1} * side.row_pitch +
                             transfer.row_bytes;
    require(span <= allocation->bytes - (side.address - allocation->address));
  } else {
    require(!must_be_known && !get_backend().is_simulated_memory(side.address));
  }
  return allocation;
}

bool is_empty(const Transfer& transfer) {
  return transfer.row_bytes == 0 || transfer.row_count == 0 || transfer.slice_count == 0;
}

/// The program may reuse a pageable source as soon as the call returns.
void stage_source(Transfer& transfer) {
  const Transfer::Side source = transfer.source;
  std::vector<std::byte>& buffer = transfer.staging_buffer;
  for (std::size_t slice = 0; slice < transfer.slice_count; ++slice) {
    for (std::size_t row = 0; row < transfer.row_count; ++row) {
      const std::byte* begin = source.address + slice * source.slice_pitch + row * source.row_pitch;
      buffer.insert(buffer.end(), begin, begin + transfer.row_bytes);
    }
  }
  transfer.source = {buffer.data(), transfer.row_bytes, transfer.row_bytes * transfer.row_count,
                     true};
}

void enqueue_copy(Transfer transfer, CopyKind kind, CallMode mode, Handle stream = 0) {
  using enum CopyKind;
  require(kind <= inferred, Status::invalid_memcpy_direction);
  cuda_context->resolve_stream(stream);
  if (is_empty(transfer)) return;
  const CudaAllocation* source =
      classify_side(transfer.source, transfer, kind == device_to_host || kind == device_to_device);
  const CudaAllocation* destination = classify_side(
      transfer.destination, transfer, kind == host_to_device || kind == device_to_device);
  const auto is_host_memory = [](const CudaAllocation* side) {
    return !side || (side->is_host_accessible() && !side->is_managed());
  };
  const bool has_host_accessible_side = (source && source->is_host_accessible()) ||
                                        (destination && destination->is_host_accessible());
  const bool waits = !destination || (is_host_memory(source) && is_host_memory(destination)) ||
                     (mode == CallMode::synchronous && has_host_accessible_side);
  if (!source && !waits) {
    // The call returns once the source is staged, and the transfer may still be incomplete.
    if (mode == CallMode::synchronous)
      CudaContext::wait_for(cuda_context->enqueue(stream, {}), "the earlier work in its stream");
    stage_source(transfer);
  }
  const OperationRef operation = cuda_context->enqueue(stream, {std::move(transfer)});
  if (waits) CudaContext::wait_for(operation, kStreamWait);
}

void enqueue_memset(Transfer transfer, int value, CallMode mode, Handle stream = 0) {
  cuda_context->resolve_stream(stream);
  if (is_empty(transfer)) return;
  transfer.fill_value = value;
  const bool waits = classify_side(transfer.destination, transfer, true)->is_host_accessible() &&
                     mode == CallMode::synchronous;
  const OperationRef operation = cuda_context->enqueue(stream, {std::move(transfer)});
  if (waits) CudaContext::wait_for(operation, kStreamWait);
}

Transfer make_linear_transfer(std::byte* destination, std::byte* source, std::size_t bytes) {
  return {.destination = {destination}, .source = {source}, .row_bytes = bytes};
}

Transfer make_2d_transfer(Transfer::Side destination, Transfer::Side source, std::size_t width,
                          std::size_t height) {
  return {.destination = destination, .source = source, .row_bytes = width, .row_count = height};
}

Transfer::Side make_pitched_side(const PitchedPointer& pointer, Size3 position = {}) {
  const std::size_t slice_pitch = pointer.pitch * pointer.height;
  return {pointer.address + position.z * slice_pitch + position.y * pointer.pitch + position.x,
          pointer.pitch, slice_pitch};
}

void enqueue_3d_copy(const Copy3DParameters* parameters, CallMode mode, Handle stream = 0) {
  require(parameters && !parameters->source.array && !parameters->destination.array);
  const auto& [source, destination, extent, kind] = *parameters;
  enqueue_copy({make_pitched_side(destination.pointer, destination.position),
                make_pitched_side(source.pointer, source.position), extent.x, extent.y, extent.z},
               kind, mode, stream);
}

std::byte* get_symbol_range(const void* symbol, std::size_t offset, std::size_t bytes) {
  const CudaAllocation& variable = cuda_context->get_variable(symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  return variable.address + offset;
}

}  // namespace

#define RINGSIM_EXPAND(...) __VA_ARGS__

/// A function and its Async form. `function` takes `arguments`, a CallMode and a stream.
#define RINGSIM_TRANSFER_API(name, parameters, function, arguments)                  \
  RINGSIM_STREAM_API(name, _ptds, parameters,                                        \
                     function(RINGSIM_EXPAND arguments, CallMode::synchronous))      \
  RINGSIM_STREAM_API(name##Async, _ptsz, (RINGSIM_EXPAND parameters, Handle stream), \
                     function(RINGSIM_EXPAND arguments, CallMode::asynchronous, stream))

RINGSIM_TRANSFER_API(cudaMemcpy,
                     (std::byte * destination, std::byte* source, std::size_t bytes, CopyKind kind),
                     enqueue_copy, (make_linear_transfer(destination, source, bytes), kind))
RINGSIM_TRANSFER_API(
    cudaMemcpy2D,
    (std::byte * destination, std::size_t destination_pitch, std::byte* source,
     std::size_t source_pitch, std::size_t width, std::size_t height, CopyKind kind),
    enqueue_copy,
    (make_2d_transfer({destination, destination_pitch}, {source, source_pitch}, width, height),
     kind))
RINGSIM_TRANSFER_API(cudaMemcpy3D, (const Copy3DParameters* parameters), enqueue_3d_copy,
                     (parameters))
RINGSIM_TRANSFER_API(cudaMemcpyPeer,
                     (std::byte * destination, int destination_device, std::byte* source,
                      int source_device, std::size_t bytes),
                     enqueue_copy,
                     ((require(destination_device == 0 && source_device == 0,
                               Status::invalid_device),
                       make_linear_transfer(destination, source, bytes)),
                      CopyKind::device_to_device))
RINGSIM_TRANSFER_API(cudaMemcpyToSymbol,
                     (const void* symbol, std::byte* source, std::size_t bytes, std::size_t offset,
                      CopyKind kind),
                     enqueue_copy,
                     (make_linear_transfer(get_symbol_range(symbol, offset, bytes), source, bytes),
                      kind))
RINGSIM_TRANSFER_API(
    cudaMemcpyFromSymbol,
    (std::byte * destination, const void* symbol, std::size_t bytes, std::size_t offset,
     CopyKind kind),
    enqueue_copy,
    (make_linear_transfer(destination, get_symbol_range(symbol, offset, bytes), bytes), kind))
RINGSIM_TRANSFER_API(cudaMemset, (std::byte * destination, int value, std::size_t bytes),
                     enqueue_memset, (make_linear_transfer(destination, nullptr, bytes), value))
RINGSIM_TRANSFER_API(cudaMemset2D,
                     (std::byte * destination, std::size_t pitch, int value, std::size_t width,
                      std::size_t height),
                     enqueue_memset,
                     (make_2d_transfer({destination, pitch}, {}, width, height), value))
RINGSIM_TRANSFER_API(cudaMemset3D, (PitchedPointer destination, int value, Size3 extent),
                     enqueue_memset,
                     (Transfer{make_pitched_side(destination), {}, extent.x, extent.y, extent.z},
                      value))

}  // namespace ring::cudart
