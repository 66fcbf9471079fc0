#include "host/ring/undefined_values.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <utility>

#include "host/system/forked_peer.hpp"

namespace ring {
namespace {

// Each compared call is a round trip to the child, so a long run is compared only up to these.
constexpr std::uint64_t kMaxComparedCallCount = 20'000;
constexpr unsigned kMaxForkCount = 4;

/// A call on a Backend, with the arguments that affect its result.
struct HostCall {
  enum class Kind {
    allocate,
    free,
    write,
    read,
    load,
    store,
    await,
    load_program,
    launch,
    join,
    is_running,
    choose
  };

  Kind kind{};
  std::uint64_t target = 0;  // an address, a launch id, a program index or an option count
  std::uint64_t size = 0;
  std::uint64_t value = 0;
  Backend::Order order{};
  std::vector<std::byte> bytes = {};
  std::vector<Watch> watches = {};
  Allocation allocation = {};
  Launch launch = {};
};

void transfer_members(BinaryArchive& archive, HostCall& call) {
  archive.transfer(call.kind, call.target, call.size, call.value, call.order, call.bytes,
                   call.watches, call.allocation.name, call.allocation.bytes,
                   call.allocation.memory_kind, call.allocation.zeroed, call.launch.kernel,
                   call.launch.name, call.launch.shape, call.launch.arguments,
                   call.launch.resident);
}

/// What the host observes of a call.
struct CallResult {
  bool operator==(const CallResult&) const = default;

  std::vector<std::byte> bytes;
  std::string failure;  // the kind and subject of the finding that the call threw
};

void transfer_members(BinaryArchive& archive, CallResult& result) {
  archive.transfer(result.bytes, result.failure);
}

class UndefinedValueMonitor final : public Backend {
 public:
  explicit UndefinedValueMonitor(SimulatorOptions options)
      : seed_(options.seed), keeps_going_(options.keep_going) {
    options.on_undefined_value = [this] {
      if (!peer_ && !finding_ && compared_count_ < kMaxComparedCallCount &&
          fork_count_ < kMaxForkCount) {
        ++fork_count_;
        peer_.emplace();
      }
      return peer_ && peer_->is_child();
    };
    simulator_ = make_simulator_backend(options);
  }

  Address allocate(const Allocation& allocation) override {
    Address address = 0;
    run_call([&] { return HostCall{.kind = Kind::allocate, .allocation = allocation}; },
             [&] { address = simulator_->allocate(allocation); });
    allocations_[address] = allocation;
    return address;
  }
  void free(Address address) override {
    run_call([&] { return HostCall{Kind::free, address}; }, [&] { simulator_->free(address); });
    allocations_.erase(address);
  }
  void write(Address address, std::span<const std::byte> bytes) override {
    run_call([&] { return HostCall{Kind::write, address, 0, 0, {}, {bytes.begin(), bytes.end()}}; },
             [&] { simulator_->write(address, bytes); });
  }
  void read(Address address, std::span<std::byte> bytes) override {
    run_call([&] { return HostCall{Kind::read, address, bytes.size()}; },
             [&] { simulator_->read(address, bytes); }, address, bytes);
  }
  std::uint64_t load(Address address, unsigned bytes, Order order) override {
    std::uint64_t value = 0;
    run_call([&] { return HostCall{Kind::load, address, bytes, 0, order}; },
             [&] { value = simulator_->load(address, bytes, order); }, address,
             std::as_bytes(std::span(&value, 1)));
    return value;
  }
  void store(Address address, unsigned bytes, std::uint64_t value, Order order) override {
    run_call([&] { return HostCall{Kind::store, address, bytes, value, order}; },
             [&] { simulator_->store(address, bytes, value, order); });
  }
  void await(std::span<const Watch> watches, std::string_view what) override {
    run_call(
        [&] { return HostCall{.kind = Kind::await, .watches = {watches.begin(), watches.end()}}; },
        [&] { simulator_->await(watches, what); });
  }
  void load_program(const std::shared_ptr<const Program>& program) override {
    const std::size_t program_index = register_program(program);
    run_call([&] { return HostCall{Kind::load_program, program_index}; },
             [&] { simulator_->load_program(program); });
  }
  LaunchId launch(const Launch& launch) override {
    const std::size_t program_index = register_program(launch.program);
    LaunchId id = 0;
    run_call(
        [&] { return HostCall{.kind = Kind::launch, .target = program_index, .launch = launch}; },
        [&] { id = simulator_->launch(launch); });
    return id;
  }
  void join(LaunchId launch) override {
    run_call([&] { return HostCall{Kind::join, launch}; }, [&] { simulator_->join(launch); });
  }
  bool is_running(LaunchId launch) override {
    bool result = false;
    run_call([&] { return HostCall{Kind::is_running, launch}; },
             [&] { result = simulator_->is_running(launch); });
    return result;
  }
  std::uint64_t nanoseconds() override { return simulator_->nanoseconds(); }
  unsigned choose(unsigned count) override {
    unsigned choice = 0;
    run_call([&] { return HostCall{Kind::choose, count}; },
             [&] { choice = simulator_->choose(count); });
    return choice;
  }

  /// Compares the final states and buffers, whether or not the host reads them.
  void finish() override {
    for (const auto& [address, allocation] : allocations_) {
      if (!peer_ || !allocation.element || allocation.memory_kind != Allocation::MemoryKind::device)
        continue;
      std::vector<std::byte> bytes(allocation.bytes);
      read(address, bytes);
    }
  }

  RunRecord record() override {
    RunRecord record = simulator_->record();
    if (!finding_) return record;
    if (!keeps_going_) record.findings.clear();
    record.findings.insert(record.findings.begin(), *finding_);
    return record;
  }

 private:
  using Kind = HostCall::Kind;

  /// A new program does not exist in the child, so it ends the comparison.
  std::size_t register_program(const std::shared_ptr<const Program>& program) {
    const std::size_t index = std::ranges::find(programs_, program) - programs_.begin();
    if (index == programs_.size()) {
      programs_.push_back(program);
      peer_.reset();
    }
    return index;
  }

  /// `execute` stores its result in `result_bytes`, which it read from `address`.
  template <class CallFactory, class Function>
  void run_call(const CallFactory& make_call, const Function& execute, Address address = 0,
                std::span<const std::byte> result_bytes = {}) {
    if (finding_ && !keeps_going_) [[unlikely]]
      throw Failure({*finding_});
    if (peer_ && !peer_->is_child()) [[unlikely]]
      peer_->send(make_call());
    try {
      execute();
    } catch (const Failure& failure) {
      if (peer_) {
        const Finding& last = failure.findings().back();
        exchange_results({.failure = std::format("{} {}", name_of(last.kind), last.subject)}, 0,
                         dynamic_cast<const Inconclusive*>(&failure) == nullptr);
      }
      peer_.reset();
      throw;
    } catch (...) {
      peer_.reset();
      throw;
    }
    if (peer_) [[unlikely]]
      exchange_results({{result_bytes.begin(), result_bytes.end()}}, address);
  }

  void exchange_results(const CallResult& own, Address address, bool is_conclusive = true) {
    if (peer_->is_child()) {
      peer_->send(own);
      if (!own.failure.empty()) peer_.reset();
      if (!std::exchange(is_serving_, true)) serve_parent();
      return;
    }
    const std::optional<CallResult> varied = peer_->receive<CallResult>();
    if (!varied || ++compared_count_ >= kMaxComparedCallCount) peer_.reset();
    if (!varied || !is_conclusive || *varied == own) return;
    const std::optional<std::string> difference = describe_difference(own, *varied, address);
    if (!difference) return;
    peer_.reset();
    finding_ = make_undefined_value_finding(simulator_->record().undefined_shuffles, *difference);
    finding_->seed = seed_;
    if (!keeps_going_ || !own.failure.empty()) throw Failure({*finding_});
  }

  /// In the child. It does not return, because the child exits when it destroys `peer_`.
  void serve_parent() {
    while (std::optional<HostCall> call = peer_->receive<HostCall>()) {
      const auto size = static_cast<unsigned>(call->size);
      switch (call->kind) {
        case Kind::allocate: allocate(call->allocation); break;
        case Kind::free: free(call->target); break;
        case Kind::write: write(call->target, call->bytes); break;
        case Kind::read:
          call->bytes.resize(call->size);
          read(call->target, call->bytes);
          break;
        case Kind::load: load(call->target, size, call->order); break;
        case Kind::store: store(call->target, size, call->value, call->order); break;
        case Kind::await: await(call->watches, {}); break;
        case Kind::load_program: load_program(programs_[call->target]); break;
        case Kind::launch:
          call->launch.program = programs_[call->target];
          launch(call->launch);
          break;
        case Kind::join: join(static_cast<LaunchId>(call->target)); break;
        case Kind::is_running: is_running(static_cast<LaunchId>(call->target)); break;
        case Kind::choose: choose(static_cast<unsigned>(call->target)); break;
      }
    }
    peer_.reset();
  }

  /// Nothing if the results differ only in padding.
  std::optional<std::string> describe_difference(const CallResult& own, const CallResult& varied,
                                                 Address address) const {
    if (!own.failure.empty()) return std::format("the {} changes or disappears", own.failure);
    if (!varied.failure.empty()) return std::format("the {} appears", varied.failure);
    const auto& [base, allocation] = *std::prev(allocations_.upper_bound(address));
    const Type* element = allocation.element.get();
    if (!element || (address - base) % element->size != 0 || own.bytes.size() % element->size != 0)
      return std::format("the host reads a different value from {}", allocation.name);

    const bool is_opaque = element->kind == Type::Kind::structure && element->fields.empty();
    for (std::size_t offset = 0; offset < own.bytes.size(); offset += element->size) {
      const std::byte *left = &own.bytes[offset], *right = &varied.bytes[offset];
      if (std::equal(left, left + element->size, right)) continue;
      std::string name = allocation.name;
      if (allocation.is_array)
        name += std::format("[{}]", (address - base + offset) / element->size);
      if (is_opaque) return name + " changes";
      if (const std::optional<Difference> found = find_first_difference(*element, left, right))
        return std::format("{}{} is {} and not {}", name, found->path, found->right, found->left);
    }
    return std::nullopt;
  }

  std::uint64_t seed_;
  bool keeps_going_;
  std::unique_ptr<Backend> simulator_;
  std::map<Address, Allocation> allocations_;
  std::vector<std::shared_ptr<const Program>> programs_;
  std::optional<ForkedPeer> peer_;  // while the runs are compared
  bool is_serving_ = false;
  unsigned fork_count_ = 0;
  std::uint64_t compared_count_ = 0;
  std::optional<Finding> finding_;
};

}  // namespace

Finding make_undefined_value_finding(std::vector<Site> shuffles, std::string_view difference) {
  return {FindingKind::warp_misuse,
          "of an undefined value",
          std::move(shuffles),
          {"A shuffle from a lane that is absent, has exited or is not in the mask returns an "
           "undefined value.",
           std::format("It affects the result: with a different value, {}.", difference)}};
}

std::unique_ptr<Backend> make_undefined_value_monitor(const SimulatorOptions& options) {
  return std::make_unique<UndefinedValueMonitor>(options);
}

}  // namespace ring
