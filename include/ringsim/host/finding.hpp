// The errors that a run detects. A finding is typed data, and each report format renders it.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ring {

enum class FindingKind {
  data_race,
  barrier_divergence,
  warp_misuse,
  hang,
  out_of_bounds,
  misaligned,
  uninitialized_read,
  undefined_behavior,
  assertion,
  crash,
  expectation,
  mismatch,
};

/// The name in reports, such as "data-race".
std::string_view name_of(FindingKind kind);
std::optional<FindingKind> parse_finding_kind(std::string_view name);

struct SourceLine {
  std::string file;  // absolute; empty if the location is unknown
  unsigned line = 0;

  auto operator<=>(const SourceLine&) const = default;
};

/// "ring.cu:12", with the path relative to the working directory if it lies below that.
std::string to_text(const SourceLine& where);
/// The text of that line, trimmed; empty if it cannot be read.
std::string read_source_text(const SourceLine& where);

/// A location in one function of a call stack. The function may be inlined.
struct StackFrame {
  enum class Origin {
    user,
    library,  // standard and toolkit headers, and ringsim's ring runtime
    builtin,  // the dialect's wrappers, and generated code
  };

  std::string function;  // qualified
  SourceLine where;
  Origin origin = Origin::user;

  bool operator==(const StackFrame&) const = default;
};

/// One operation that a finding involves.
struct Site {
  enum class Operation {
    none,
    // Memory.
    read,
    write,
    atomic_read,
    atomic_write,
    atomic_update,
    noncoherent_read,  // __ldg
    copy,
    index,
    free,
    declaration,
    fence,
    // Warp collectives.
    syncwarp,
    shuffle,
    vote,
    match,
    reduction,
    // The state of a thread in a hang or at a barrier.
    wait,
    spin,
    run,
    idle,
    // Failures.
    divide,
    shift,
    cast,
    function_return,
    assertion,
    trap,
    fault,
    // Messages.
    sent,
    handled,
    handler,
  };

  struct Thread {
    enum class Kind { none, host, kernel, device };  // kernel: no particular thread of it

    static Thread make_host() { return {Kind::host}; }
    static Thread make_kernel(std::string name) { return {Kind::kernel, std::move(name)}; }

    Kind kind = Kind::none;
    std::string kernel = {};  // for a device thread, empty if the run has only one launch
    // x first, with as many coordinates as the launch has dimensions.
    std::vector<std::uint64_t> block_index = {};
    std::vector<std::uint64_t> thread_index = {};
    std::uint32_t id = 0;     // the sim::ThreadId
    std::uint64_t count = 1;  // of threads at this site, of which this one is the first
  };

  struct Memory {
    std::string name;           // such as "out[3]"
    std::uint64_t address = 0;  // may differ between processes, so reports omit it
    std::uint64_t size = 0;     // 0 if unknown
  };

  Operation operation = Operation::none;
  Thread thread = {};
  SourceLine where = {};               // the innermost frame in the user's files, if there is one
  std::vector<StackFrame> stack = {};  // innermost first; empty outside device code
  std::optional<Memory> memory = {};
  std::uint32_t time = 0;  // the sim::LogicalTime
};

/// The name in reports, such as "atomic write".
std::string_view name_of(Site::Operation operation);
/// Such as "block 0 thread (3,1) of reduce" or "the host".
std::string to_text(const Site::Thread& thread);

struct Finding {
  /// Distinguishes the findings that a FindingAnnotator can explain further.
  enum class Cause {
    other,
    forbidden_collective,   // a barrier or warp collective in a thread that must not wait
    divergent_barriers,     // the sites are two barriers
    lanes_in_runtime,       // a warp collective waits for lanes at a barrier in runtime code
    noncooperative_launch,  // a grid barrier
  };

  FindingKind kind{};
  std::string subject = {};             // follows the kind in the headline: "on out[3]"
  std::vector<Site> sites = {};         // in execution order
  std::vector<std::string> notes = {};  // sentences that explain the cause
  std::uint64_t count = 1;
  std::optional<std::uint64_t> seed = {};
  Cause cause = Cause::other;
};

/// The line of the last site that has one.
SourceLine get_headline(const Finding& finding);

/// Whether both have the same kind and the same set of device source lines, in any threads and at
/// any addresses. Of a hang only the last line counts, since the other threads wait as a result.
bool is_same_finding(const Finding& a, const Finding& b);

/// The finding in the format of a compiler diagnostic, with source lines quoted. `replay` is the
/// command or call that reproduces it. Every line ends with a newline.
std::string to_text(const Finding& finding, std::string_view replay = {}, bool color = false);

/// Describes a device runtime to the simulator: library code that calls the user's device
/// functions, such as the message loop of a ring kernel.
class FindingAnnotator {
 public:
  virtual ~FindingAnnotator() = default;
  virtual bool is_runtime_file(std::string_view file) const = 0;
  /// Restates a new finding in the runtime's terms, before it is recorded.
  virtual void annotate(Finding& finding) const = 0;
};

/// A run has findings. `what()` is the report.
class Failure : public std::runtime_error {
 public:
  explicit Failure(std::vector<Finding> findings);
  const std::vector<Finding>& findings() const { return findings_; }

 private:
  std::vector<Finding> findings_;
};

/// A run reached its step limit. Its one finding gives the location of each thread.
class Inconclusive : public Failure {
 public:
  using Failure::Failure;
};

/// The source, the configuration or the request is invalid, so there is no verdict.
/// `what()` is "file:line: cause".
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause);
  Error(const SourceLine& where, const std::string& cause);
  const SourceLine& where() const { return where_; }
  const std::string& cause() const { return cause_; }

 private:
  SourceLine where_;
  std::string cause_;
};

/// The GPU backend was requested, and this machine has no GPU, driver or nvcc.
class NoGpu : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ring
