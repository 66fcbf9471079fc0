// The registration of device code, launches, function attributes and occupancy.
#include <format>

#include "host/runtime/cudart/cuda_context.hpp"

namespace ring::cudart {
namespace {

constexpr std::uint64_t kMaxPortableClusterBlocks = 8, kMaxClusterBlocks = 16;

/// The arguments of <<<>>> calls. A kernel's arguments may themselves launch kernels.
constinit thread_local std::array<LaunchConfiguration, 16> call_configurations{};
constinit thread_local unsigned call_configuration_count = 0;

Extent to_extent(Dim3 size) { return {size.x, size.y, size.z}; }

struct KernelHandle {
  RegisteredKernel& registration;
  const ImageKernel& code;

  std::size_t get_max_dynamic_shared_bytes() const {
    return registration.max_dynamic_shared_bytes.value_or(kDefaultSharedBytesPerBlock -
                                                          code.static_shared_bytes);
  }
  std::optional<Extent> get_cluster_size() const {
    return code.cluster_size ? code.cluster_size : registration.cluster_size;
  }
};

/// A cudaKernel_t is the address of the kernel's host function.
KernelHandle get_kernel(const void* function) {
  require(cuda_context->kernels.contains(function), Status::invalid_device_function);
  RegisteredKernel& kernel = cuda_context->kernels.at(function);
  return {kernel, cuda_context->images.get_image(kernel.wrapper).get_kernel(kernel.symbol)};
}

unsigned get_blocks_per_multiprocessor(const KernelHandle& kernel, std::uint64_t thread_count,
                                       std::size_t dynamic_shared_bytes) {
  require(thread_count != 0);
  if (thread_count > kernel.code.max_threads_per_block ||
      dynamic_shared_bytes > kernel.get_max_dynamic_shared_bytes())
    return 0;
  return compute_blocks_per_multiprocessor(process->request.settings.limits, thread_count,
                                           kernel.code.static_shared_bytes + dynamic_shared_bytes);
}

std::uint64_t get_device_capacity(const KernelHandle& kernel, const LaunchShape& shape) {
  return std::uint64_t{process->request.settings.limits.multiprocessors} *
         get_blocks_per_multiprocessor(kernel, shape.block.volume(), shape.shared_bytes);
}

void validate_launch(const KernelHandle& kernel, const Launch& launch) {
  const auto& [grid, block, shared_bytes, is_cooperative] = launch.shape;
  require(grid.x != 0 && grid.y != 0 && grid.z != 0 && grid.x < 1U << 31 && grid.y <= 65535 &&
              grid.z <= 65535 && block.x <= 1024 && block.y <= 1024 && block.z <= 64 &&
              block.volume() != 0 && block.volume() <= 1024,
          Status::invalid_configuration);
  require(block.volume() <= kernel.code.max_threads_per_block &&
          shared_bytes <= kernel.get_max_dynamic_shared_bytes());
  require(!is_cooperative || grid.volume() <= get_device_capacity(kernel, launch.shape),
          Status::cooperative_launch_too_large);
  const Extent cluster = launch.cluster_size;
  require(cluster.volume() != 0 && grid.x % cluster.x == 0 && grid.y % cluster.y == 0 &&
              grid.z % cluster.z == 0 &&
              cluster.volume() <= (kernel.registration.allows_large_clusters
                                       ? kMaxClusterBlocks
                                       : kMaxPortableClusterBlocks),
          Status::invalid_cluster_size);
}

/// Returns true for a programmatic dependent launch.
bool apply_attributes(const LaunchConfiguration& configuration, Launch& launch) {
  bool is_programmatic = false;
  for (const auto& [id, values] :
       std::span(configuration.attributes, configuration.attribute_count)) {
    switch (id) {
      case 2: launch.shape.cooperative = values[0] != 0; break;
      case 4: launch.cluster_size = {values[0], values[1], values[2]}; break;
      case 6: is_programmatic = values[0] != 0; break;
      case 7: refuse_call("cudaLaunchAttributeProgrammaticEvent is not simulated");
      case 12: refuse_call("cudaLaunchAttributeLaunchCompletionEvent is not simulated");
      default: break;  // the others tune performance
    }
  }
  return is_programmatic;
}

Launch make_launch(const KernelHandle& kernel, const LaunchConfiguration& configuration) {
  return {.kernel = kernel.code.index_in_group,
          .name = kernel.code.name,
          .shape = {to_extent(configuration.grid), to_extent(configuration.block),
                    configuration.shared_bytes},
          .cluster_size = kernel.get_cluster_size().value_or(Extent())};
}

void launch_kernel(const void* function, const LaunchConfiguration& configuration, void** arguments,
                   bool is_cooperative = false) {
  const KernelHandle kernel = get_kernel(function);
  Launch launch = make_launch(kernel, configuration);
  launch.shape.cooperative = is_cooperative;
  const bool is_programmatic = apply_attributes(configuration, launch);
  validate_launch(kernel, launch);
  for (const std::size_t size : kernel.code.parameter_sizes) {
    require(arguments != nullptr);
    const auto* bytes = static_cast<const std::byte*>(arguments[launch.arguments.size()]);
    launch.arguments.emplace_back(bytes, bytes + size);
  }
  const auto& module =
      cuda_context->get_module(kernel.registration.wrapper, kernel.code.group_index);
  cuda_context->enqueue(
      configuration.stream,
      {.action = KernelLaunch{module, std::move(launch)}, .name = kernel.code.name},
      is_programmatic);
}

FunctionAttributes get_function_attributes(const KernelHandle& kernel) {
  const Extent cluster = kernel.get_cluster_size().value_or(Extent(0, 0, 0));
  return {.shared_bytes = kernel.code.static_shared_bytes,
          .max_threads_per_block = static_cast<int>(kernel.code.max_threads_per_block),
          .register_count = 32,  // which never limits occupancy
          .ptx_version = static_cast<int>(kernel.code.architecture),
          .binary_version = 90,
          .max_dynamic_shared_bytes = static_cast<int>(kernel.get_max_dynamic_shared_bytes()),
          .shared_carveout = -1,
          .cluster_size = {cluster.x, cluster.y, cluster.z},
          .allows_large_clusters = kernel.registration.allows_large_clusters};
}

void set_function_attribute(const KernelHandle& kernel, int attribute, int value) {
  const auto get_cluster_size = [&]() -> Extent& {
    std::optional<Extent>& size = kernel.registration.cluster_size;
    return size ? *size : size.emplace();
  };
  const std::size_t max_shared_bytes =
      process->request.settings.limits.shared_bytes_per_multiprocessor - kReservedSharedBytes;
  switch (attribute) {
    case 8:
      require(value >= 0 && value + kernel.code.static_shared_bytes <= max_shared_bytes);
      kernel.registration.max_dynamic_shared_bytes = value;
      return;
    case 11: get_cluster_size().x = value; return;
    case 12: get_cluster_size().y = value; return;
    case 13: get_cluster_size().z = value; return;
    case 14: kernel.registration.allows_large_clusters = value != 0; return;
    default: require(attribute == 9 || attribute == 15);  // these tune performance
  }
}

int get_max_active_clusters(const KernelHandle& kernel, const LaunchConfiguration* configuration) {
  require(configuration != nullptr);
  Launch launch = make_launch(kernel, *configuration);
  apply_attributes(*configuration, launch);
  require(launch.cluster_size.volume() != 0, Status::invalid_cluster_size);
  return static_cast<int>(get_device_capacity(kernel, launch.shape) / launch.cluster_size.volume());
}

void initialize_managed_variables(const void* wrapper) {
  for (const auto& [symbol, variable] : cuda_context->variables) {
    if (!variable.is_managed || variable.wrapper != wrapper) continue;
    process->require_checked_code();
    *static_cast<void**>(const_cast<void*>(symbol)) = cuda_context->get_variable(symbol).address;
  }
}

}  // namespace

// The handle of a fat binary is the address of its wrapper.
RINGSIM_EXPORT const void* __cudaRegisterFatBinary(const void* wrapper) { return wrapper; }
RINGSIM_EXPORT void __cudaRegisterFatBinaryEnd() {}
RINGSIM_EXPORT void __cudaUnregisterFatBinary() {}
RINGSIM_API(__cudaRegisterFunction, (const void* wrapper, const void* function, const char* symbol),
            cuda_context->kernels[function] = {wrapper, symbol})
RINGSIM_API(__cudaRegisterVar,
            (const void* wrapper, const void* object, const void*, const char* symbol),
            cuda_context->variables[object] = {wrapper, symbol, false})
RINGSIM_API(__cudaRegisterManagedVar,
            (const void* wrapper, void** pointer, const void*, const char* symbol),
            cuda_context->variables[pointer] = {wrapper, symbol, true})

RINGSIM_EXPORT char __cudaInitModule(const void* wrapper) {
  if (is_program_code) enter_runtime([&] { initialize_managed_variables(wrapper); });
  return 1;
}

RINGSIM_EXPORT unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, std::size_t shared_bytes,
                                                    Handle stream) {
  if (call_configuration_count == call_configurations.size())
    enter_runtime([] {
      refuse_call(
          std::format("more than {} launches are nested in arguments", call_configurations.size()));
    });
  call_configurations[call_configuration_count++] = {grid, block, shared_bytes, stream};
  return 0;
}

RINGSIM_EXPORT Status __cudaPopCallConfiguration(Dim3* grid, Dim3* block, std::size_t* shared_bytes,
                                                 Handle* stream) {
  if (call_configuration_count == 0) return last_error = Status::missing_configuration;
  const LaunchConfiguration& top = call_configurations[--call_configuration_count];
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  return Status::success;
}

#define RINGSIM_LAUNCH_API(name, is_cooperative)                                                \
  RINGSIM_STREAM_API(                                                                           \
      name, _ptsz,                                                                              \
      (const void* function, Dim3 grid, Dim3 block, void** arguments, std::size_t shared_bytes, \
       Handle stream),                                                                          \
      launch_kernel(function, {grid, block, shared_bytes, stream}, arguments, is_cooperative))

RINGSIM_LAUNCH_API(__cudaLaunchKernel, false)
RINGSIM_LAUNCH_API(cudaLaunchKernel, false)
RINGSIM_LAUNCH_API(cudaLaunchCooperativeKernel, true)
RINGSIM_STREAM_API(cudaLaunchKernelExC, _ptsz,
                   (const LaunchConfiguration* configuration, const void* function,
                    void** arguments),
                   require(configuration != nullptr);
                   launch_kernel(function, *configuration, arguments))
RINGSIM_API(__cudaGetKernel, (const void** kernel, const void* function),
            store_result(kernel, function))
RINGSIM_API(cudaGetKernel, (const void** kernel, const void* function), get_kernel(function);
            store_result(kernel, function))
RINGSIM_API(cudaFuncGetName, (const char** name, const void* function),
            store_result(name, get_kernel(function).registration.symbol.c_str()))
RINGSIM_API(cudaFuncGetAttributes, (FunctionAttributes * attributes, const void* function),
            store_result(attributes, get_function_attributes(get_kernel(function))))
RINGSIM_API(cudaFuncSetAttribute, (const void* function, int attribute, int value),
            set_function_attribute(get_kernel(function), attribute, value))
RINGSIM_IGNORED_API(cudaFuncSetCacheConfig)
RINGSIM_IGNORED_API(cudaFuncSetSharedMemConfig)

#define RINGSIM_OCCUPANCY_API(name)                                                            \
  RINGSIM_API(                                                                                 \
      name,                                                                                    \
      (int* block_count, const void* function, unsigned block_size, std::size_t shared_bytes), \
      store_result(block_count,                                                                \
                   get_blocks_per_multiprocessor(get_kernel(function), block_size, shared_bytes)))

RINGSIM_OCCUPANCY_API(cudaOccupancyMaxActiveBlocksPerMultiprocessor)
RINGSIM_OCCUPANCY_API(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
RINGSIM_API(cudaOccupancyMaxActiveClusters,
            (int* cluster_count, const void* function, const LaunchConfiguration* configuration),
            store_result(cluster_count,
                         get_max_active_clusters(get_kernel(function), configuration)))
RINGSIM_API(cudaOccupancyMaxPotentialClusterSize, (int* block_count, const void* function),
            store_result(block_count, get_kernel(function).registration.allows_large_clusters
                                          ? kMaxClusterBlocks
                                          : kMaxPortableClusterBlocks))

}  // namespace ring::cudart
