// The runtime's functions that allocate, free and describe memory.
#include "host/runtime/cudart/cuda_context.hpp"

namespace ring::cudart {
namespace {

using AllocationKind = CudaAllocation::Kind;

constexpr std::size_t kPitchAlignment = 512;
constexpr Handle kMemoryPool = 0x100;
constexpr std::string_view kImplicitWait =
    "all work on the device: the call synchronizes implicitly, so it cannot return while a kernel "
    "runs";

std::byte* allocate_memory(AllocationKind kind, std::size_t bytes, unsigned flags = 0) {
  using enum ProgramBackend::MemoryKind;
  if (bytes == 0) return nullptr;
  if (kind != AllocationKind::device) process->require_checked_code();
  require(bytes <= kDeviceMemoryBytes - cuda_context->device_bytes_in_use,
          Status::memory_allocation);
  std::byte* address = get_backend().allocate(kind == AllocationKind::device   ? device
                                              : kind == AllocationKind::pinned ? pinned
                                                                               : managed,
                                              bytes, process->capture_site());
  require(address != nullptr, Status::memory_allocation);
  if (kind == AllocationKind::device) cuda_context->device_bytes_in_use += bytes;
  cuda_context->allocations[address] = {address, bytes, kind, flags};
  return address;
}

PitchedPointer allocate_pitched(Size3 extent) {
  require(extent.x <= kDeviceMemoryBytes, Status::memory_allocation);
  const std::size_t pitch = (extent.x + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  std::size_t bytes = 0;
  require(!__builtin_mul_overflow(pitch, extent.y, &bytes) &&
              !__builtin_mul_overflow(bytes, extent.z, &bytes),
          Status::memory_allocation);
  return {allocate_memory(AllocationKind::device, bytes), pitch, extent.x, extent.y};
}

/// The allocation that starts at `address`, if it has one of `kinds` and has not been freed.
CudaAllocation& get_allocation(const void* address, std::initializer_list<AllocationKind> kinds,
                               Status error = Status::invalid_value) {
  CudaAllocation* allocation = cuda_context->find_allocation(address);
  require(allocation && allocation->address == address &&
              std::ranges::contains(kinds, allocation->kind),
          error);
  return *allocation;
}

void forget_allocation(const CudaAllocation& allocation) {
  if (allocation.kind == AllocationKind::device)
    cuda_context->device_bytes_in_use -= allocation.bytes;
  cuda_context->allocations.erase(auto(allocation.address));
}

void free_memory(std::byte* address, std::initializer_list<AllocationKind> kinds) {
  if (!address) return;
  get_allocation(address, kinds);
  CudaContext::synchronize_device(kImplicitWait);
  forget_allocation(get_allocation(address, kinds));  // another thread may have freed it meanwhile
  get_backend().free(address);
}

void free_in_stream(std::byte* address, Handle stream) {
  if (!address) return;
  cuda_context->resolve_stream(stream);
  forget_allocation(get_allocation(address, {AllocationKind::device}));
  cuda_context->enqueue(stream, {Deallocation{address}});
}

void register_host_memory(std::byte* address, std::size_t bytes, unsigned flags) {
  require(address && bytes != 0);
  process->require_checked_code();
  const auto next = cuda_context->allocations.lower_bound(address);
  require(!cuda_context->find_allocation(address) &&
              (next == cuda_context->allocations.end() || next->first >= address + bytes),
          Status::host_memory_already_registered);
  require(!get_backend().is_simulated_memory(address));
  get_backend().register_memory({address, bytes}, process->capture_site());
  hook_state.other_memory.extend({address, bytes});
  cuda_context->allocations[address] = {address, bytes, AllocationKind::registered, flags};
}

void unregister_host_memory(std::byte* address) {
  get_allocation(address, {AllocationKind::registered}, Status::host_memory_not_registered);
  CudaContext::synchronize_device(kImplicitWait);
  forget_allocation(
      get_allocation(address, {AllocationKind::registered}, Status::host_memory_not_registered));
  get_backend().unregister_memory(address);
}

const CudaAllocation& get_host_allocation(const void* address) {
  const CudaAllocation* allocation = cuda_context->find_allocation(address);
  require(allocation && allocation->is_host_accessible());
  return *allocation;
}

PointerAttributes get_pointer_attributes(const void* address) {
  constexpr int kInvalidDevice = -2;
  const CudaAllocation* allocation = cuda_context->find_allocation(address);
  if (!allocation) return {.type = 0, .device = kInvalidDevice, .host_pointer = address};
  const bool is_host_accessible = allocation->is_host_accessible();
  return {.type = allocation->is_managed() ? 3
                  : is_host_accessible     ? 1
                                           : 2,
          .device_pointer = address,
          .host_pointer = is_host_accessible ? address : nullptr};
}

/// Managed memory is always accessible to both sides, so a hint only has to be valid.
void require_managed(const std::byte* address, std::size_t bytes) {
  const CudaAllocation& allocation = get_host_allocation(address);
  require(allocation.is_managed() && bytes <= allocation.bytes - (address - allocation.address));
}

}  // namespace

RINGSIM_API(cudaMalloc, (void** address, std::size_t bytes),
            store_result(address, allocate_memory(AllocationKind::device, bytes)))
RINGSIM_API(cudaMallocHost, (void** address, std::size_t bytes),
            store_result(address, allocate_memory(AllocationKind::pinned, bytes)))
RINGSIM_API(cudaHostAlloc, (void** address, std::size_t bytes, unsigned flags), require(flags < 8);
            store_result(address, allocate_memory(AllocationKind::pinned, bytes, flags)))
RINGSIM_API(cudaMallocManaged, (void** address, std::size_t bytes),
            store_result(address, allocate_memory(AllocationKind::managed, bytes)))
RINGSIM_API(cudaMalloc3D, (PitchedPointer * pointer, Size3 extent),
            store_result(pointer, allocate_pitched(extent)))
RINGSIM_API(cudaMallocPitch,
            (void** address, std::size_t* pitch, std::size_t width, std::size_t height),
            const PitchedPointer pointer = allocate_pitched({width, height, 1});
            store_result(address, pointer.address); store_result(pitch, pointer.pitch))
RINGSIM_API(cudaFree, (std::byte * address),
            free_memory(address, {AllocationKind::device, AllocationKind::managed}))
RINGSIM_API(cudaFreeHost, (std::byte * address), free_memory(address, {AllocationKind::pinned}))
RINGSIM_API(cudaHostRegister, (std::byte * address, std::size_t bytes, unsigned flags),
            register_host_memory(address, bytes, flags))
RINGSIM_API(cudaHostUnregister, (std::byte * address), unregister_host_memory(address))
RINGSIM_API(cudaHostGetDevicePointer, (void** device_address, void* address),
            get_host_allocation(address);
            store_result(device_address, address))
RINGSIM_API(cudaHostGetFlags, (unsigned* flags, void* address),
            store_result(flags, get_host_allocation(address).flags))
RINGSIM_API(cudaPointerGetAttributes, (PointerAttributes * attributes, const void* address),
            store_result(attributes, get_pointer_attributes(address)))
RINGSIM_API(cudaMemGetInfo, (std::size_t* free_bytes, std::size_t* total_bytes),
            if (free_bytes) * free_bytes = kDeviceMemoryBytes - cuda_context->device_bytes_in_use;
            if (total_bytes) * total_bytes = kDeviceMemoryBytes)
RINGSIM_API(cudaGetSymbolAddress, (void** address, const void* symbol),
            store_result(address, cuda_context->get_variable(symbol).address))
RINGSIM_API(cudaGetSymbolSize, (std::size_t* bytes, const void* symbol),
            store_result(bytes, cuda_context->get_variable(symbol).bytes))

// Stream-ordered memory is valid from the call on, and is never reused.
RINGSIM_STREAM_API(cudaMallocAsync, _ptsz, (void** address, std::size_t bytes, Handle stream),
                   cuda_context->resolve_stream(stream);
                   store_result(address, allocate_memory(AllocationKind::device, bytes)))
RINGSIM_STREAM_API(cudaMallocFromPoolAsync, _ptsz,
                   (void** address, std::size_t bytes, Handle pool, Handle stream),
                   require(pool == kMemoryPool);
                   cuda_context->resolve_stream(stream);
                   store_result(address, allocate_memory(AllocationKind::device, bytes)))
RINGSIM_STREAM_API(cudaFreeAsync, _ptsz, (std::byte * address, Handle stream),
                   free_in_stream(address, stream))
RINGSIM_API(cudaDeviceGetDefaultMemPool, (Handle * pool), store_result(pool, kMemoryPool))
RINGSIM_API(cudaDeviceGetMemPool, (Handle * pool), store_result(pool, kMemoryPool))
RINGSIM_IGNORED_API(cudaMemPoolSetAttribute)
RINGSIM_IGNORED_API(cudaMemPoolTrimTo)

RINGSIM_API(cudaMemAdvise, (const std::byte* address, std::size_t bytes),
            require_managed(address, bytes))
RINGSIM_STREAM_API(cudaMemPrefetchAsync, _ptsz,
                   (const std::byte* address, std::size_t bytes, std::uint64_t /*location*/,
                    unsigned /*flags*/, Handle stream),
                   require_managed(address, bytes);
                   cuda_context->enqueue(stream, {}))
RINGSIM_STREAM_API(cudaStreamAttachMemAsync, _ptsz,
                   (Handle stream, const std::byte* address, std::size_t bytes),
                   require_managed(address, bytes);
                   cuda_context->enqueue(stream, {}))

}  // namespace ring::cudart
