// Maps thread ids, code sites and addresses to source-level data. Call it on the host's stack.
#pragma once

#include <string>

#include <ringsim/host/observer.hpp>

#include "sim/state/address_space.hpp"

namespace ring::sim {

struct DeviceState;

class DeviceSymbolizer final : public Symbolizer {
 public:
  explicit DeviceSymbolizer(const DeviceState& device) : device_(device) {}

  ThreadPosition position(ThreadId thread) const override;
  std::string thread_name(ThreadId thread) const override;
  SourceLine line(ThreadId thread, CodeSite site) const override;
  std::string address_name(const void* address) const override;
  std::string format_accessed_value(const Event& event) const override;
  AllocationOffset offset_of(const void* address) const override;

  Site make_site(Site::Operation operation, Epoch epoch, CodeSite site) const;
  /// The compiler may merge the calls of several lines, so `location` overrides the line of `site`.
  Site make_site(Site::Operation operation, Epoch epoch, CodeSite site,
                 abi::BarrierLocation location) const;

  /// The region that contains `address`, or else the nearest one within 32 MiB, or null.
  const Region* find_nearest_region(const void* address) const;
  /// Whether options.annotator says that `file` is runtime code.
  bool is_runtime_file(std::string_view file) const;

 private:
  std::vector<StackFrame> get_stack(ThreadId thread, CodeSite site) const;
  Site::Thread describe_thread(ThreadId thread) const;

  const DeviceState& device_;
};

/// Such as "ring.cu:12", without directories.
std::string format_short_location(const SourceLine& where);

}  // namespace ring::sim
