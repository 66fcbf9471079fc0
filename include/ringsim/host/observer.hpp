// Receives the events of a run, for timelines and counterexamples. It cannot change the schedule.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <ringsim/dialect/abi.hpp>
#include <ringsim/host/finding.hpp>
#include <ringsim/host/identifiers.hpp>
#include <ringsim/host/launch.hpp>

namespace ring::sim {

struct Event {
  enum class Kind {
    start,
    end,
    barrier,  // for these three, the thread's arrival
    grid_barrier,
    warp_operation,
    load,
    store,
    update,
    fence,
    sleep,
    park,     // a polling thread is suspended until one of its polled words is written
    release,  // of a block from its barrier; the value is the id of the block's first thread
    read,     // for these two, a plain access of a thread that the observer follows
    write,
    join,  // the host begins to wait for the end of a launch
  };

  Kind kind{};
  ThreadId thread = kHost;
  std::uint64_t step = 0;
  std::uint64_t work = 0;  // steps and plain accesses
  LogicalTime time = 0;    // as in a finding's sites
  CodeSite site = 0;
  const void* address = nullptr;
  abi::Word value = 0;     // that was loaded, or that was stored
  unsigned staleness = 0;  // how many earlier writes to `address` take effect after this access
  unsigned bytes = 0;
  abi::Order
      order{};  // of a fence, which may be the first half of a sequentially consistent access
};

struct ThreadPosition {
  std::string kernel;  // empty for the host
  unsigned launch = 0;
  LaunchShape shape;
  std::uint64_t block = 0;  // both are linear
  unsigned thread = 0;
};

struct AllocationOffset {
  std::string_view allocation;  // its name; empty if the address lies in none
  std::size_t offset = 0;
};

/// Maps a run's thread ids, code sites and addresses to source names.
class Symbolizer {
 public:
  virtual ThreadPosition position(ThreadId thread) const = 0;
  virtual std::string thread_name(ThreadId thread) const = 0;
  virtual SourceLine line(ThreadId thread, CodeSite site) const = 0;
  /// Such as "out[3]" or "state.levels[2].price".
  virtual std::string address_name(const void* address) const = 0;
  /// The value of a load, store or update, in the declared type of its address.
  virtual std::string format_accessed_value(const Event& event) const = 0;
  /// Cheaper than the name, since it needs no debug information.
  virtual AllocationOffset offset_of(const void* address) const = 0;

 protected:
  ~Symbolizer() = default;
};

class Observer {
 public:
  virtual ~Observer() = default;
  virtual void on_event(const Event& event, const Symbolizer& names) = 0;
  /// Whether the thread's plain access is reported as an event. Called on that thread's stack.
  virtual bool follows(ThreadId /*thread*/, std::uint64_t /*work*/) const { return false; }
  /// Called at a finding's first occurrence. Returning false keeps `trap_on_finding` from stopping.
  virtual bool on_finding(const Finding& /*finding*/) { return true; }
};

}  // namespace ring::sim
