#include "host/explore/gpu_run.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <expected>
#include <format>

#include "cuda/driver.hpp"
#include "cuda/failures.hpp"
#include "host/explore/seeds.hpp"
#include "host/explore/serialization.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

/// The backend detects a GPU that stops responding. Kernels that stay busy indefinitely, and driver
/// calls that never return, are killed after this multiple of the backend's timeout.
constexpr double kRunTimeoutFactor = 60;

int check_system_call(int result, const char* call_name) {
  if (result < 0) throw Error(std::format("{}: {}", call_name, std::strerror(errno)));
  return result;
}

/// An anonymous file, which a forked child shares.
int create_memory_file() {
  return check_system_call(memfd_create("ringsim", MFD_CLOEXEC), "memfd_create");
}

std::string read_memory_file(const FileDescriptor& file) {
  return read_file(std::format("/proc/self/fd/{}", file.get())).value_or("");
}

struct WorkerError {
  bool is_no_gpu = false;
  SourceLine where;
  std::string cause;
};
using GpuWorkerResult = std::expected<GpuRun, WorkerError>;

void transfer_result(BinaryArchive& archive, GpuWorkerResult& result) {
  bool has_value = result.has_value();
  archive.transfer(has_value);
  if (has_value) return archive.transfer(result->gpu, result->driver, result->outcome);
  if (result) result = std::unexpected(WorkerError{});
  archive.transfer(result.error().is_no_gpu, result.error().where, result.error().cause);
}

GpuWorkerResult catch_errors(const std::function<GpuRun()>& body) {
  try {
    return body();
  } catch (const NoGpu& error) {
    return std::unexpected(WorkerError{.is_no_gpu = true, .cause = error.what()});
  } catch (const Error& error) {
    return std::unexpected(WorkerError{.where = error.where(), .cause = error.cause()});
  } catch (const std::exception& error) {
    return std::unexpected(WorkerError{.cause = error.what()});
  }
}

[[noreturn]] void run_gpu_worker(const std::function<GpuRun()>& body,
                                 const FileDescriptor& output_file,
                                 const FileDescriptor& result_file) {
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);        // unlike SIGKILL, it lets the worker end a running nvcc
  dup2(output_file.get(), STDOUT_FILENO);  // the driver writes the kernels' printf output there
  GpuWorkerResult result = catch_errors(body);
  BinaryArchive archive;
  transfer_result(archive, result);
  std::FILE* file = fdopen(result_file.get(), "w");
  std::fwrite(archive.get_bytes().data(), 1, archive.get_bytes().size(), file);
  _exit(std::fflush(nullptr) == 0 && std::ferror(file) == 0 ? 0 : 1);
}

/// The worker's wait status, or nothing if it was killed at the timeout.
std::optional<int> wait_for_worker(pid_t worker, double timeout_seconds) {
  const Stopwatch stopwatch;
  int status = 0;
  while (check_system_call(waitpid(worker, &status, WNOHANG), "waitpid") == 0) {
    if (stopwatch.get_seconds() > timeout_seconds) {
      kill(worker, SIGKILL);
      waitpid(worker, &status, 0);
      return std::nullopt;
    }
    usleep(2000);
  }
  return status;
}

RunOutcome make_aborted_outcome(std::optional<int> status, double timeout_seconds) {
  if (!status) {
    return {Verdict::inconclusive,
            {{.kind = FindingKind::hang,
              .subject = std::format("on the GPU: the run was ended after {} s", timeout_seconds),
              .notes = {std::format("That is {} times RINGSIM_GPU_TIMEOUT.", kRunTimeoutFactor)}}}};
  }
  return {Verdict::fail,
          {{.kind = FindingKind::crash,
            .subject = std::format("of the GPU worker process: {}",
                                   WIFSIGNALED(*status) ? strsignal(WTERMSIG(*status))
                                                        : "it could not write its result")}}};
}

}  // namespace

GpuRun run_on_gpu(const Workload& workload, RunOptions options) {
  options.uses_gpu = true;
  const auto run_workload = [&]() -> GpuRun {
    RunOutcome outcome = workload.run(options);
    const hardware::Gpu& gpu = hardware::find_gpu();  // cached by the run, so valid after a fault
    return {std::format("{} ({})", gpu.name, gpu.architecture), gpu.driver, std::move(outcome)};
  };
  return run_in_worker(run_workload, kRunTimeoutFactor * hardware::get_gpu_timeout().count());
}

GpuRun run_in_worker(const std::function<GpuRun()>& body, double timeout_seconds) {
  const FileDescriptor output_file(create_memory_file()), result_file(create_memory_file());
  std::fflush(nullptr);
  const pid_t worker = check_system_call(fork(), "fork");
  if (worker == 0) run_gpu_worker(body, output_file, result_file);

  GpuWorkerResult result;
  if (const std::optional<int> status = wait_for_worker(worker, timeout_seconds); status == 0) {
    BinaryArchive archive(read_memory_file(result_file));
    transfer_result(archive, result);
  } else {
    result->outcome = make_aborted_outcome(status, timeout_seconds);
  }
  if (!result && result.error().is_no_gpu) throw NoGpu(result.error().cause);
  if (!result) throw Error(result.error().where, result.error().cause);
  result->outcome.output = read_memory_file(output_file);
  return *std::move(result);
}

Report make_gpu_report(const GpuRun& run) {
  Report report;
  report.verdict = run.outcome.verdict;
  report.findings = run.outcome.findings;
  report.kernels = run.outcome.kernels;
  report.output = run.outcome.output;
  report.stats.messages = run.outcome.statistics.message_count;
  report.stats.run_seconds = run.outcome.gpu_seconds;
  if (!run.gpu.empty()) report.notes = {std::format("Ran on {}, driver {}.", run.gpu, run.driver)};
  return report;
}

}  // namespace ring
