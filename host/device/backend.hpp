// The host's interface to a simulated or real device. It is independent of rings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/host/finding.hpp>
#include <ringsim/host/launch.hpp>
#include <ringsim/host/record.hpp>
#include <ringsim/host/simulator.hpp>
#include <ringsim/host/type.hpp>

namespace ring {

class Program;

/// A device address.
using Address = std::uint64_t;
using LaunchId = std::uint32_t;

struct Allocation {
  enum class MemoryKind { device, mapped };

  std::string name;  // its name in reports
  std::size_t bytes = 0;
  MemoryKind memory_kind = MemoryKind::device;
  bool zeroed = false;  // otherwise reading it before writing it is a finding
  TypeRef element;      // lets reports name an element and a field; may be null
  bool is_array = true;
};

struct Launch {
  std::shared_ptr<const Program> program;
  std::size_t kernel = 0;  // its index in the program
  std::string name;        // its name in reports
  LaunchShape shape;
  std::vector<std::vector<std::byte>> arguments;
  bool resident = false;  // a ring kernel: all its blocks must fit at once, beside the others
  Extent cluster_size;    // for a kernel that takes it from its launch
};

/// A word of mapped memory, and the value that the host last loaded from it.
struct Watch {
  Address address = 0;
  unsigned bytes = 0;
  std::uint64_t seen = 0;
};

/// The host is one thread to a backend. A call during which the device fails throws Failure, and so
/// does every later call that needs the device; an impossible request throws Error.
class Backend {
 public:
  enum class Order { relaxed, ordered };  // ordered: a load acquires, and a store releases

  virtual ~Backend() = default;

  virtual Address allocate(const Allocation& allocation) = 0;
  virtual void free(Address address) = 0;

  /// Plain copies by the host, to or from either kind of memory. They do not wait for kernels.
  virtual void write(Address address, std::span<const std::byte> bytes) = 0;
  virtual void read(Address address, std::span<std::byte> bytes) = 0;

  /// Atomic accesses at system scope, to 4 or 8 bytes of mapped memory.
  virtual std::uint64_t load(Address address, unsigned bytes, Order order) = 0;
  virtual void store(Address address, unsigned bytes, std::uint64_t value, Order order) = 0;

  /// Waits until a watched word may have changed. If none can ever change, that is a hang,
  /// and its report says that the host waits for `what`.
  virtual void await(std::span<const Watch> watches, std::string_view what) = 0;

  /// Loads a program. Call it before the first resident launch, or a GPU stalls.
  virtual void load_program(const std::shared_ptr<const Program>& program) = 0;
  /// Starts a kernel, ordered after the host's accesses and concurrent with the running kernels.
  virtual LaunchId launch(const Launch& launch) = 0;
  /// Waits until a kernel exits, which orders its accesses before the host's later ones.
  virtual void join(LaunchId launch) = 0;
  /// Does not block, and orders nothing. After it has returned true, `await` also returns once the
  /// kernel has ended.
  virtual bool is_running(LaunchId launch) = 0;

  /// The device's clock, as its threads read it.
  virtual std::uint64_t nanoseconds() = 0;
  /// A nondeterministic value below `count`. In the simulator it is part of the schedule.
  virtual unsigned choose(unsigned count) = 0;

  /// Called when the host has joined every launch and the results are final.
  virtual void finish() {}

  virtual RunRecord record() = 0;
};

std::unique_ptr<Backend> make_simulator_backend(const SimulatorOptions& options);
/// Throws NoGpu if there is none.
std::unique_ptr<Backend> make_cuda_backend();

}  // namespace ring
