// The host's interface to a simulated or real GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <ringsim/host/buffer.hpp>
#include <ringsim/host/finding.hpp>
#include <ringsim/host/handler.hpp>
#include <ringsim/host/kernel.hpp>
#include <ringsim/host/launch.hpp>
#include <ringsim/host/record.hpp>
#include <ringsim/host/simulator.hpp>

namespace ring {

class Backend;

/// Options that can differ between starts of a handler without recompilation.
struct StartOptions {
  std::string id = {};              // overrides the config's, for several instances
  unsigned queue_capacity = 0;      // overrides the config's
  bool active = true;               // if false, it stays Launched until activate()
  std::uint64_t first_counter = 0;  // initial head and tail, to test wraparound
};

struct BufferOptions {
  std::string name = "buffer";  // used in reports
  bool zeroed = false;          // if false, a read before a write is a finding
  TypeRef element = {};         // lets reports name fields
};

using HostThread = std::size_t;

/// A call that detects a finding throws Failure, as does every later call that needs the device. An
/// invalid call throws Error. A Device is not thread-safe.
class Device {
 public:
  /// `seed` is the simulator's seed, for reports.
  explicit Device(std::unique_ptr<Backend> backend, std::optional<std::uint64_t> seed = {});
  Device(Device&& other) noexcept = default;
  /// Calls finish() and propagates its Failure, unless a Failure was thrown earlier or the stack is
  /// unwinding. Host threads must have been joined.
  ~Device() noexcept(false);

  /// A GPU cannot load code while a kernel is resident. So start() only loads, and the first call
  /// that needs the kernel launches it. A source that is first used after that must be passed to
  /// load() beforehand. After a call of load(), start() launches immediately.
  void load(const Source& source);

  /// `state` is the bytes of the initial state, or empty for zeros.
  AnyKernel start_any(const AnyHandler& handler, std::span<const std::byte> state = {},
                      const StartOptions& options = {});

  /// The state starts as `State{}`, or as zeros if the handler does not name its type.
  template <class Request, class Response, class State>
  Kernel<Request, Response, State> start(const Handler<Request, Response, State>& handler,
                                         const StartOptions& options = {}) {
    if constexpr (std::is_void_v<State>) {
      return Kernel<Request, Response, State>(start_any(handler, {}, options));
    } else {
      return start_with(handler, std::make_unique<State[]>(1)[0], options);
    }
  }

  /// For a Handler that omits its State type.
  template <class Request, class Response, class State, class InitialState>
    requires(!std::is_same_v<InitialState, StartOptions>)
  auto start(const Handler<Request, Response, State>& handler, const InitialState& state,
             const StartOptions& options = {}) {
    using KernelStateType = std::conditional_t<std::is_void_v<State>, InitialState, State>;
    return start_with(
        Handler<Request, Response, KernelStateType>(static_cast<const AnyHandler&>(handler)), state,
        options);
  }

  /// Also accepts a braced initializer. Use Buffer::pointer() for a pointer in `state`.
  template <class Request, class Response, class State>
  Kernel<Request, Response, State> start_with(const Handler<Request, Response, State>& handler,
                                              const std::type_identity_t<State>& state,
                                              const StartOptions& options = {}) {
    return Kernel<Request, Response, State>(
        start_any(handler, std::as_bytes(std::span(&state, 1)), options));
  }

  AnyBuffer allocate_bytes(std::size_t bytes, const BufferOptions& options = {});

  template <class T>
  Buffer<T> allocate(std::size_t count, BufferOptions options = {}) {
    if (!options.element) options.element = make_opaque_type(sizeof(T));
    return Buffer<T>(allocate_bytes(count * sizeof(T), options));
  }

  /// A buffer that holds a copy of `values`.
  template <class T>
  Buffer<T> upload(const std::vector<T>& values, BufferOptions options = {}) {
    Buffer<T> buffer = allocate<T>(values.size(), std::move(options));
    buffer.write(values);
    return buffer;
  }

  /// Runs an ordinary kernel to completion, concurrently with the resident kernels.
  void launch_bytes(const GlobalFunction& kernel, const LaunchShape& shape,
                    std::vector<std::vector<std::byte>> arguments);

  /// An argument is a buffer, or a value of the parameter's size.
  template <class... Arguments>
  void launch(const GlobalFunction& kernel, const LaunchShape& shape,
              const Arguments&... arguments) {
    [[maybe_unused]] std::size_t index = 0;
    (check_argument_type(kernel, index++, arguments), ...);
    launch_bytes(kernel, shape, {serialize_argument(arguments)...});
  }

  /// Waits until all kernels are idle. An inactive kernel is idle even if it has queued requests.
  void wait_until_quiet();
  /// Joins the host threads, activates inactive kernels, waits until all kernels are idle, and
  /// terminates them. Replies, state, metrics and buffers remain readable.
  void finish();

  /// Starts a host thread. Host threads are fibers that switch only at device calls, in an order
  /// that is part of the schedule.
  HostThread spawn(std::function<void()> body);
  /// Waits for `thread` to end, and rethrows its exception.
  void join(HostThread thread);

  /// A nondeterministic value below `count` that is part of the schedule.
  unsigned choose(unsigned count);
  /// The device's clock.
  std::uint64_t nanoseconds();
  /// The findings, output and cost of the run so far. Also valid after a Failure.
  RunRecord record();
  /// Whether a call has thrown Failure.
  bool has_failed() const;

 private:
  /// A type with only a size, so that reports can give element indices.
  static TypeRef make_opaque_type(std::size_t size);

  /// Throws Error unless parameter `index` accepts a buffer of that kind of number.
  static void check_buffer_type(const GlobalFunction& kernel, std::size_t index, Type::Kind kind,
                                std::size_t element_size);

  static void check_argument_type(const GlobalFunction&, std::size_t, const auto&) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  static void check_argument_type(const GlobalFunction& kernel, std::size_t index,
                                  const Buffer<T>&) {
    constexpr Type::Kind kIntegerKind =
        std::is_signed_v<T> ? Type::Kind::signed_integer : Type::Kind::unsigned_integer;
    check_buffer_type(kernel, index,
                      std::is_floating_point_v<T> ? Type::Kind::floating : kIntegerKind, sizeof(T));
  }

  template <class T>
  static std::vector<std::byte> serialize_argument(const T& argument) {
    if constexpr (std::is_base_of_v<AnyBuffer, T>) {
      return serialize_argument(argument.address());
    } else {
      const auto bytes = std::as_bytes(std::span(&argument, 1));
      return {bytes.begin(), bytes.end()};
    }
  }

  std::shared_ptr<Session> session_;
  int initial_exception_count_ = std::uncaught_exceptions();
};

Device simulator(std::uint64_t seed = 0);
Device simulator(const SimulatorOptions& options);
/// Throws NoGpu if there is none.
Device gpu();

}  // namespace ring
