// The state of the CUDA runtime in one schedule, and the entry from the program into its functions.
#pragma once

#include <map>
#include <unordered_map>

#include "host/runtime/cudart/cuda_abi.hpp"
#include "host/runtime/cudart/device_image.hpp"
#include "host/runtime/cudart/process.hpp"

namespace ring::cudart {

inline constexpr std::size_t kDeviceMemoryBytes = std::size_t{80} << 30;
inline constexpr std::size_t kDefaultSharedBytesPerBlock = 48 << 10;
inline constexpr std::size_t kReservedSharedBytes = 1024;

struct CudaAllocation {
  enum class Kind { device, pinned, registered, managed, device_variable, managed_variable };

  bool is_host_accessible() const { return kind != Kind::device && kind != Kind::device_variable; }
  bool is_managed() const { return kind == Kind::managed || kind == Kind::managed_variable; }

  std::byte* address = nullptr;
  std::size_t bytes = 0;
  Kind kind{};
  unsigned flags = 0;
};

struct CudaStream {
  OperationRef last_operation;
  bool is_blocking = true;  // it synchronizes with the legacy default stream
  int priority = 0;
};

struct CudaEvent {
  OperationRef operation;  // null until it is recorded
  bool has_timing = true;
};

struct RegisteredKernel {
  const void* wrapper = nullptr;
  std::string symbol;
  std::optional<std::size_t> max_dynamic_shared_bytes;
  std::optional<Extent> cluster_size;
  bool allows_large_clusters = false;
};

struct RegisteredVariable {
  const void* wrapper = nullptr;
  std::string symbol;
  bool is_managed = false;
};

/// The API call that the thread is in.
struct ApiCall {
  const char* name = "";
  bool has_per_thread_default = false;  // it was compiled with --default-stream per-thread
};
extern constinit thread_local ApiCall current_call;
extern constinit thread_local Status last_error;
extern constinit thread_local bool is_in_host_function;

class CudaContext {
 public:
  explicit CudaContext(DeviceImages& images) : images(images) {}

  /// The allocation that contains `address`, or null.
  CudaAllocation* find_allocation(const void* address);
  Handle create_handle() { return last_handle_ += 16; }
  /// Resolves the default streams. Throws Status for an invalid handle.
  Handle resolve_stream(Handle stream);
  /// Adds the dependencies of `stream`, and the name and site of the current call.
  OperationRef enqueue(Handle stream, OperationRequest request, bool is_programmatic = false);
  /// The operation whose completion makes `stream` idle, or null.
  OperationRef get_stream_end(Handle stream);
  /// A hang report says that the call waits for `what`.
  static void wait_for(const OperationRef& operation, std::string_view what);
  static void synchronize_device(std::string_view what);

  /// Compiles the group at its first use.
  const std::shared_ptr<const KernelModule>& get_module(const void* wrapper,
                                                        std::uint32_t group_index);
  /// `symbol` is the address of the variable's host object. Throws Status if it is not registered.
  CudaAllocation& get_variable(const void* symbol);

  DeviceImages& images;
  std::map<const void*, CudaAllocation> allocations;
  std::size_t device_bytes_in_use = 0;
  std::unordered_map<Handle, CudaStream> streams{{kLegacyStream, {}}};
  std::unordered_map<Handle, CudaEvent> events;
  std::unordered_map<const void*, RegisteredKernel> kernels;  // by host function
  std::unordered_map<const void*, RegisteredVariable> variables;
  std::map<int, std::size_t> limits{{0, 1024}, {1, 1 << 20}, {2, 8 << 20}, {5, 64}, {6, 0}};
  unsigned device_flags = 0;
  bool has_host_function_thread = false;

 private:
  Handle last_handle_ = 0x1000;
  /// The last operations of blocking streams that no operation of the legacy stream follows yet.
  std::map<Handle, OperationRef> blocking_stream_ends_;
};

extern constinit CudaContext* cuda_context;

/// The API functions throw their error codes.
inline void require(bool condition, Status error = Status::invalid_value) {
  if (!condition) throw error;
}

/// Assigns to an output parameter.
template <class Target, class Value>
void store_result(Target* target, const Value& value) {
  require(target != nullptr);
  *target = static_cast<Target>(value);
}

Status run_api_call(const void* frame, ApiCall call, void (*function)(void*), void* argument);

template <class Function>
[[gnu::always_inline]] inline Status call_api(ApiCall call, Function function) {
  __builtin_unwind_init();
  return run_api_call(
      __builtin_frame_address(0), call, [](void* target) { (*static_cast<Function*>(target))(); },
      &function);
}

#define RINGSIM_API(name, parameters, ...)                 \
  RINGSIM_EXPORT Status name parameters {                  \
    return call_api({#name, false}, [&] { __VA_ARGS__; }); \
  }

/// With --default-stream per-thread, a program calls the function by its name with `suffix`.
#define RINGSIM_STREAM_API(name, suffix, parameters, ...) \
  RINGSIM_API(name, parameters, __VA_ARGS__)              \
  RINGSIM_EXPORT Status name##suffix parameters {         \
    return call_api({#name, true}, [&] { __VA_ARGS__; }); \
  }

/// For a function that only tunes performance.
#define RINGSIM_IGNORED_API(name) \
  RINGSIM_EXPORT Status name() { return Status::success; }

}  // namespace ring::cudart
