#include "cuda/context.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <format>
#include <thread>
#include <utility>

#include <ringsim/cuda/resources.hpp>

#include "cuda/failures.hpp"

namespace ring::hardware {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kDefaultStackBytes = 1024;
constexpr std::size_t kZeroFillBytes = 1 << 20;
constexpr unsigned kMaxKernelCount = 127;  // a GPU holds 128 grids, and the trap needs one
constexpr auto kTrapTimeout = 3s;

/// Never destroyed, because the driver may have shut down before static objects do.
std::atomic<Context*> cached_context = nullptr;

}  // namespace

std::uint64_t read_host_time_ns() {
  return std::chrono::steady_clock::now().time_since_epoch() / 1ns;
}

Context::Scope::Scope(const Context& context) { get_driver().push_context(context.handle_); }

// A destructor cannot report an error, and a context that fails to pop also fails its next use.
Context::Scope::~Scope() { (void)get_driver().pop_context.try_call(nullptr); }
Context::~Context() { (void)get_driver().destroy_context.try_call(handle_); }

std::unique_ptr<Context> Context::acquire() {
  std::unique_ptr<Context> context(cached_context.exchange(nullptr));
  return context ? std::move(context) : std::make_unique<Context>();
}

void Context::recycle(std::unique_ptr<Context> context) {
  context->clear();
  delete cached_context.exchange(context.release());
}

Context::Context() {
  const int device = find_gpu().device;
  const Result result = get_driver().create_context.try_call(&handle_, 0, device);
  if (create_fault_finding(result, {})) {
    throw Error("an earlier assert, fault or hang has left this process unable to use the GPU");
  }
  if (result != Result::success) throw DriverError(result, "cuCtxCreate");
  // Creating a stream can wait for running kernels, so all are created here.
  get_driver().create_stream(&copy_stream_, kNonBlocking);
  idle_streams_.resize(kMaxKernelCount);
  for (Handle& stream : idle_streams_) get_driver().create_stream(&stream, kNonBlocking);
  void* record = nullptr;
  get_driver().allocate_host(&record, sizeof(FailedAssert), kMapIntoDevice);
  failed_assert_ = new (record) FailedAssert{};
  get_driver().pop_context(nullptr);
}

Pointer Context::allocate_device(std::size_t bytes) {
  Pointer memory = 0;
  get_driver().allocate(&memory, std::max<std::size_t>(bytes, 1));
  device_memory_.push_back(memory);
  // The driver's memset is a kernel, which cannot start if resident kernels occupy the GPU.
  const std::vector<std::byte> zeros(std::min(bytes, kZeroFillBytes));
  for (std::size_t done = 0; done < bytes; done += zeros.size()) {
    write(memory + done, std::span(zeros).first(std::min(zeros.size(), bytes - done)));
  }
  return memory;
}

std::byte* Context::allocate_mapped(std::size_t bytes) {
  void* memory = nullptr;
  get_driver().allocate_host(&memory, std::max<std::size_t>(bytes, 1), kMapIntoDevice);
  mapped_memory_.push_back(reinterpret_cast<Pointer>(memory));
  return static_cast<std::byte*>(std::memset(memory, 0, bytes));
}

void Context::free(Pointer memory) {
  if (std::erase(device_memory_, memory) != 0) get_driver().free(memory);
  if (std::erase(mapped_memory_, memory) != 0)
    get_driver().free_host(reinterpret_cast<void*>(memory));
}

void Context::write(Pointer to, std::span<const std::byte> bytes) {
  get_driver().copy_to_device(to, bytes.data(), bytes.size(), copy_stream_);
  get_driver().synchronize_stream(copy_stream_);
}

void Context::read(Pointer from, std::span<std::byte> bytes) {
  get_driver().copy_to_host(bytes.data(), from, bytes.size(), copy_stream_);
  get_driver().synchronize_stream(copy_stream_);
}

std::vector<Handle> Context::load(const Image& image) {
  Handle module = nullptr;
  get_driver().load_module(&module, image.cubin.data());
  modules_.push_back(module);
  // Looking up a kernel also loads its code.
  const auto find = [&](const char* symbol) {
    Handle function = nullptr;
    get_driver().get_function(&function, module, symbol);
    return function;
  };
  std::vector<Handle> functions;
  for (const std::string& symbol : image.kernels) {
    reserve_stack(functions.emplace_back(find(symbol.c_str())), image.has_unbounded_stack);
  }
  trap_ = find(kTrapKernel);

  Pointer variable = 0;
  get_driver().get_variable(&variable, nullptr, module, "ringsim_failed_assert");
  write(variable, std::as_bytes(std::span(&failed_assert_, 1)));

  auto* gpu_time = reinterpret_cast<std::uint64_t*>(allocate_mapped(sizeof(std::uint64_t)));
  void* arguments[] = {&gpu_time};
  get_driver().launch(find(kWarmUpKernel), 1, 1, 1, 1, 1, 1, 0, copy_stream_, arguments, nullptr);
  get_driver().synchronize_stream(copy_stream_);
  clock_offset_ = *gpu_time - read_host_time_ns();
  return functions;
}

void Context::reserve_stack(Handle function, bool is_unbounded) {
  int local_bytes = 0;
  std::size_t total_bytes = 0;
  StackCapacity capacity{.thread_count = find_gpu().max_thread_count};
  get_driver().get_function_attribute(&local_bytes, FunctionAttribute::local_bytes, function);
  get_driver().get_limit(&capacity.reserved_bytes, Limit::stack_bytes);
  get_driver().get_memory_info(&capacity.free_memory_bytes, &total_bytes);
  stack_bytes_ = compute_stack_bytes(
      {static_cast<std::size_t>(local_bytes), is_unbounded ? kRecursionStackBytes : 0}, capacity);
  if (stack_bytes_ != capacity.reserved_bytes)
    get_driver().set_limit(Limit::stack_bytes, stack_bytes_);
  has_unbounded_stack_ |= is_unbounded;
}

std::optional<std::size_t> Context::get_recursion_stack_bytes() const {
  return has_unbounded_stack_ ? std::optional(stack_bytes_) : std::nullopt;
}

bool Context::abort_kernels() {
  const Scope scope(*this);
  void* unused_word = nullptr;
  void* arguments[] = {&unused_word};
  // After the trap, or an earlier fault, every call returns an error.
  Result result =
      get_driver().launch.try_call(trap_, 1, 1, 1, 1, 1, 1, 0, copy_stream_, arguments, nullptr);
  const auto deadline = std::chrono::steady_clock::now() + kTrapTimeout;
  while (result == Result::success || result == Result::not_ready) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(1ms);
    result = get_driver().query_stream.try_call(copy_stream_);
  }
  return true;
}

const FailedAssert* Context::get_failed_assert() const {
  const bool complete =
      std::atomic_ref(failed_assert_->complete).load(std::memory_order_acquire) != 0;
  return complete ? failed_assert_ : nullptr;
}

Handle Context::acquire_stream() {
  if (idle_streams_.empty()) {
    throw Error(
        std::format("the limit is {} concurrent kernels for one device on a GPU", kMaxKernelCount));
  }
  Handle stream = idle_streams_.back();
  idle_streams_.pop_back();
  return stream;
}

void Context::clear() {
  const Scope scope(*this);
  while (!device_memory_.empty()) free(device_memory_.back());
  while (!mapped_memory_.empty()) free(mapped_memory_.back());
  for (Handle module : modules_) get_driver().unload_module(module);
  modules_.clear();
  // Stacks for recursion take most of the device memory.
  if (std::exchange(has_unbounded_stack_, false))
    get_driver().set_limit(Limit::stack_bytes, kDefaultStackBytes);
}

}  // namespace ring::hardware
