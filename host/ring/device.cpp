#include <ringsim/host/device.hpp>

#include <exception>
#include <format>

#include "host/reflection/pointer_binding.hpp"
#include "host/ring/finding_annotator.hpp"
#include "host/ring/session.hpp"
#include "host/ring/undefined_values.hpp"

namespace ring {
namespace {

void require_in_bounds(std::size_t offset, std::size_t count, std::size_t size) {
  if (offset <= size && count <= size - offset) return;
  throw Error(
      std::format("{} bytes at offset {} exceed the buffer size of {} bytes", count, offset, size));
}

void check_arguments(const GlobalFunction& kernel,
                     const std::vector<std::vector<std::byte>>& arguments) {
  if (arguments.size() != kernel.parameters.size()) {
    throw Error(kernel.where, std::format("'{}' takes {} argument(s), and was given {}",
                                          kernel.name, kernel.parameters.size(), arguments.size()));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Type& type = *kernel.parameters[i].type;
    if (arguments[i].size() == type.size) continue;
    throw Error(kernel.where,
                std::format("argument {} of '{}' is {}, of {} bytes, and was given {}", i + 1,
                            kernel.name, type.name, type.size, arguments[i].size()));
  }
}

}  // namespace

Device::Device(std::unique_ptr<Backend> backend, std::optional<std::uint64_t> seed)
    : session_(std::make_shared<Session>(std::move(backend), seed)) {}

Device::~Device() noexcept(false) {
  if (!session_) return;
  // The objects that host threads refer to may be destroyed, so they cannot run to completion.
  const bool had_unjoined_threads = session_->cancel_threads();
  if (!session_->has_failed() && std::uncaught_exceptions() <= initial_exception_count_) {
    finish();
    if (had_unjoined_threads)
      throw Error("a device went out of scope before its host threads were joined");
    return;
  }
  // On a GPU the kernels would otherwise stay resident until the process exits.
  try {
    if (session_->has_failed()) {
      session_->request_termination_of_all();
    } else {
      finish();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Only the first failure is reported, and it has already been thrown.
  }
}

void Device::load(const Source& source) { session_->load(source.program()); }

AnyKernel Device::start_any(const AnyHandler& handler, std::span<const std::byte> state,
                            const StartOptions& options) {
  AnyHandler instance = handler;
  if (!options.id.empty()) instance.config.id = options.id;
  if (options.queue_capacity != 0) instance.config.queue_capacity = options.queue_capacity;
  instance.config.validate();
  if (!state.empty() && (!handler.state || state.size() != handler.state->size)) {
    throw Error(handler.where,
                std::format("'{}' has no state of {} bytes", handler.function, state.size()));
  }
  return {session_, session_->start(std::move(instance), state, options)};
}

AnyBuffer Device::allocate_bytes(std::size_t bytes, const BufferOptions& options) {
  return session_->prepare([&] {
    const Address address = session_->get_backend().allocate({.name = options.name,
                                                              .bytes = bytes,
                                                              .zeroed = options.zeroed,
                                                              .element = options.element});
    return AnyBuffer(session_, address, bytes);
  });
}

TypeRef Device::make_opaque_type(std::size_t size) {
  return std::make_shared<const Type>(Type{.kind = Type::Kind::structure, .size = size});
}

void Device::check_buffer_type(const GlobalFunction& kernel, std::size_t index, Type::Kind kind,
                               std::size_t element_size) {
  if (index >= kernel.parameters.size()) return;  // launch_bytes() reports the argument count
  const Type& parameter = *kernel.parameters[index].type;
  if (parameter.kind != Type::Kind::pointer ||
      is_bindable(parameter, {.kind = kind, .size = element_size}))
    return;
  const char prefix = kind == Type::Kind::floating         ? 'f'
                      : kind == Type::Kind::signed_integer ? 'i'
                                                           : 'u';
  throw Error(kernel.where,
              std::format("argument {} of '{}' is {}, and was given a buffer of {}{}", index + 1,
                          kernel.name, parameter.name, prefix, 8 * element_size));
}

void Device::launch_bytes(const GlobalFunction& kernel, const LaunchShape& shape,
                          std::vector<std::vector<std::byte>> arguments) {
  check_arguments(kernel, arguments);
  session_->reset_idle_queries();
  Backend& backend = session_->get_backend();
  session_->prepare([&] { backend.load_program(kernel.program); });
  session_->call([&] {
    session_->acquire_replies();
    session_->join_launch(
        backend.launch({kernel.program, kernel.kernel, kernel.name, shape, std::move(arguments)}),
        kernel.name);
  });
}

void Device::wait_until_quiet() {
  session_->call([&] { session_->wait_until_idle(); });
}

void Device::finish() {
  session_->call([&] {
    session_->finish();
    session_->get_backend().finish();
  });
}

HostThread Device::spawn(std::function<void()> body) { return session_->spawn(std::move(body)); }

void Device::join(HostThread thread) {
  session_->call([&] { session_->join(thread); });
}

unsigned Device::choose(unsigned count) {
  if (count == 0) throw Error("choose: count is 0, and must be at least 1");
  session_->reset_idle_queries();
  return session_->call([&] { return session_->get_backend().choose(count); });
}

std::uint64_t Device::nanoseconds() {
  session_->reset_idle_queries();
  return session_->call([&] { return session_->get_backend().nanoseconds(); });
}

RunRecord Device::record() { return session_->get_backend().record(); }

bool Device::has_failed() const { return session_->has_failed(); }

Device simulator(std::uint64_t seed) { return simulator(SimulatorOptions{.seed = seed}); }

Device simulator(const SimulatorOptions& options) {
  SimulatorOptions annotated = options;
  if (!annotated.annotator) annotated.annotator = std::make_shared<RingFindingAnnotator>();
  const bool is_monitored = options.detect_undefined_values && !options.vary_undefined_values &&
                            !options.trap_on_finding && !options.observer;
  return Device(
      is_monitored ? make_undefined_value_monitor(annotated) : make_simulator_backend(annotated),
      options.seed);
}

Device gpu() { return Device(make_cuda_backend()); }

void AnyBuffer::write_bytes(std::span<const std::byte> from, std::size_t offset) const {
  require_in_bounds(offset, from.size(), bytes_);
  session_->reset_idle_queries();
  session_->prepare([&] {
    session_->acquire_replies();
    if (!from.empty()) session_->get_backend().write(address_ + offset, from);
  });
}

void AnyBuffer::read_bytes(std::span<std::byte> into, std::size_t offset) const {
  require_in_bounds(offset, into.size(), bytes_);
  session_->call([&] {
    session_->acquire_replies();
    if (!into.empty()) session_->get_backend().read(address_ + offset, into);
  });
}

void AnyBuffer::free() const {
  session_->call([&] {
    session_->acquire_replies();
    session_->get_backend().free(address_);
  });
}

}  // namespace ring
