// Stands in for nvcc in any build, and makes programs that `ringsim exec` can check.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>

#include "host/runtime/toolchain.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments == std::vector<std::string>{"--host-flags"}) {
    for (const std::string& flag : ring::get_instrumentation_flags())
      std::printf("%s ", flag.c_str());
    std::puts("-g");
    return 0;
  }
  std::vector<std::string> command = ring::make_nvcc_command(arguments);
  std::vector<char*> pointers;
  pointers.reserve(command.size() + 1);
  for (std::string& argument : command) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(pointers[0], pointers.data());
  std::fprintf(stderr, "ringsim-nvcc: cannot start %s: %s\n", pointers[0], std::strerror(errno));
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "ringsim-nvcc: %s\n", error.what());
  return 2;
}
