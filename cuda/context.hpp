// A CUDA context with its streams, its memory and its modules.
//
// Loading, unloading and freeing wait for every kernel in a context, and resident kernels do not
// exit on their own. So each backend has its own context, and releases its resources when no kernel
// runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <ringsim/cuda/failed_assert.hpp>

#include "cuda/driver.hpp"
#include "cuda/nvcc.hpp"

namespace ring::hardware {

/// The host's steady clock.
std::uint64_t read_host_time_ns();

class Context {
 public:
  /// Makes the context current for this thread, and restores the previous one on destruction.
  class Scope {
   public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
  };

  /// Creating a context takes longer than a typical test, so the last usable one is cached.
  static std::unique_ptr<Context> acquire();
  /// No kernel may be running.
  static void recycle(std::unique_ptr<Context> context);

  Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  /// Waits for the kernels that still run.
  ~Context();

  /// Aborts the running kernels, after which this process cannot use the GPU. Returns false if they
  /// occupy the whole GPU, so that the trap kernel cannot start.
  bool abort_kernels();
  /// Null if none has failed.
  const FailedAssert* get_failed_assert() const;

  /// The stack size of a thread, if a loaded image has an unbounded stack.
  std::optional<std::size_t> get_recursion_stack_bytes() const;

  // The functions below require a Scope.

  /// Both return zeroed memory. Mapped memory has the same address on the host and the device.
  Pointer allocate_device(std::size_t bytes);
  std::byte* allocate_mapped(std::size_t bytes);
  /// No kernel may be running.
  void free(Pointer memory);

  /// Both wait for the copy, and not for kernels.
  void write(Pointer to, std::span<const std::byte> bytes);
  void read(Pointer from, std::span<std::byte> bytes);

  /// Returns the image's kernels, which can then launch beside running ones. No kernel may be
  /// running.
  std::vector<Handle> load(const Image& image);
  /// The GPU's clock minus the host's, as of the last load().
  std::uint64_t get_clock_offset() const { return clock_offset_; }

  /// Returns an idle non-blocking stream. Throws Error if all are in use.
  Handle acquire_stream();
  void release_stream(Handle stream) { idle_streams_.push_back(stream); }

 private:
  void reserve_stack(Handle function, bool is_unbounded);
  void clear();

  Handle handle_ = nullptr;
  Handle copy_stream_ = nullptr;
  FailedAssert* failed_assert_ = nullptr;
  Handle trap_ = nullptr;
  std::uint64_t clock_offset_ = 0;
  std::size_t stack_bytes_ = 0;
  bool has_unbounded_stack_ = false;
  std::vector<Handle> idle_streams_, modules_;
  std::vector<Pointer> device_memory_, mapped_memory_;
};

}  // namespace ring::hardware
