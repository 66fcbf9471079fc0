// The start and the end of the program. This library's constructor runs before the program's own,
// so it becomes the fork server, and returns only in the process of a schedule.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "host/runtime/cudart/cuda_context.hpp"
#include "host/runtime/toolchain.hpp"

namespace ring::cudart {
namespace {

/// Static storage for an object that must outlive every static destructor.
template <class Object, class... Arguments>
Object* construct_permanently(Arguments&&... arguments) {
  alignas(Object) static std::byte storage[sizeof(Object)];
  return new (storage) Object(std::forward<Arguments>(arguments)...);
}

constinit std::atomic<bool> stop_flag = false;

/// A program that is started directly, as by a test runner, is checked with the default options.
[[noreturn]] void restart_under_ringsim(std::span<char*> arguments) {
  const std::string ringsim = get_runtime_directory() / "ringsim";
  const std::string executable = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<const char*> argv{"ringsim", "exec", executable.c_str(), "--"};
  argv.append_range(arguments.subspan(1));
  argv.push_back(nullptr);
  execv(ringsim.c_str(), const_cast<char**>(argv.data()));
  std::fprintf(stderr, "ringsim: cannot start %s: %s\n", ringsim.c_str(), std::strerror(errno));
  _exit(2);
}

/// Returns the request in each forked process.
ScheduleRequest serve_requests(Channel& channel, DeviceImages& images) {
  preload_simulator();
  CallSites().capture_by_unwinding();  // initializes the unwinder
  const pid_t server = getpid();
  for (int wait_status = 0;;) {
    auto request = channel.call({}, MessageKind::ready, wait_status).read<ScheduleRequest>();
    if (request.settings.is_debugged) return request;
    images.preload_groups(request);
    const pid_t child = fork();
    if (child < 0) throw Error(std::string("fork failed: ") + std::strerror(errno));
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != server) _exit(1);
      return request;
    }
    while (waitpid(child, &wait_status, 0) < 0 && errno == EINTR) continue;
  }
}

[[gnu::constructor]] void start_program(int argument_count, char** arguments) try {
  const char* const descriptor_text = std::getenv(kChannelVariable);
  if (!descriptor_text)
    restart_under_ringsim({arguments, static_cast<std::size_t>(argument_count)});
  const int descriptor = std::stoi(descriptor_text);
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  unsetenv(kChannelVariable);
  unsetenv("LD_PRELOAD");
  std::signal(SIGTERM, [](int) { stop_flag = true; });
  // Standard error shares a file with standard output, and their lines should stay in order.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);

  auto* channel = construct_permanently<Channel>(descriptor);
  auto* images = construct_permanently<DeviceImages>();
  ScheduleRequest request = serve_requests(*channel, *images);
  channel->send(MessageKind::started, getpid());
  install_fault_handlers();
  process = construct_permanently<Process>(*channel, std::move(request), stop_flag);
  cuda_context = construct_permanently<CudaContext>(*images);
  adopt_main_thread();
  is_program_code = true;
} catch (const Channel::ChannelClosed&) {
  _exit(1);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  _exit(2);
}

/// It runs after the program's destructors, and before those of the simulator.
[[gnu::destructor]] void finish_program() {
  if (!is_program_code) return;
  enter_runtime([] { process->finish_after_exit(); });
  is_program_code = false;
}

}  // namespace

RINGSIM_EXPORT void exit(int status) noexcept {
  if (is_program_code && status != 0)
    enter_runtime([] { process->exit_site = process->capture_site(); });
  RINGSIM_NEXT(exit)(status);
  std::unreachable();
}

RINGSIM_EXPORT void _exit(int status) {
  finish_program();
  RINGSIM_NEXT(_exit)(status);
  std::unreachable();
}

RINGSIM_EXPORT void _Exit(int status) noexcept { _exit(status); }

}  // namespace ring::cudart
