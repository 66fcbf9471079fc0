// The allocations of a whole program, and the validity of the host's accesses to them.
#pragma once

#include <deque>

#include "host/device/program_backend.hpp"
#include "sim/execution/engine.hpp"

namespace ring::sim {

class HostMemory {
 public:
  explicit HostMemory(Engine& engine) : engine_(engine) {}

  std::byte* allocate(ProgramBackend::MemoryKind kind, std::size_t bytes, CodeSite site);
  void register_memory(std::span<std::byte> memory, CodeSite site);
  std::byte* load_variable(const std::shared_ptr<const KernelModule>& module,
                           const Variable& variable, bool is_managed);
  bool is_simulated_memory(const void* address) const;
  /// Ends the run unless the running host thread may access the range.
  Region& locate_for_host(const void* address, std::size_t bytes, bool is_write, CodeSite site);

 private:
  /// It outlives its registration, because read logs may point into its shadow.
  struct RegisteredMemory {
    AddressRange shadow;
    Region region;
  };

  std::shared_ptr<const RegionLabel> make_label(CodeSite site);

  Engine& engine_;
  std::deque<RegisteredMemory> registrations_;
  std::uint64_t allocation_count_ = 0;
};

}  // namespace ring::sim
