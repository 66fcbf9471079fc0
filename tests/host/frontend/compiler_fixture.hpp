// For tests that compile a source, once with each host compiler.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include <gmock/gmock.h>

#include "host/frontend/program.hpp"
#include "tests/support/support.hpp"

namespace ring::test {

/// Sets an environment variable until the end of a scope.
class ScopedEnvironmentVariable {
 public:
  ScopedEnvironmentVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* previous = std::getenv(name)) previous_value_ = previous;
    setenv(name, value.c_str(), 1);
  }
  ScopedEnvironmentVariable(const ScopedEnvironmentVariable&) = delete;
  ScopedEnvironmentVariable& operator=(const ScopedEnvironmentVariable&) = delete;
  ~ScopedEnvironmentVariable() {
    previous_value_ ? setenv(name_, previous_value_->c_str(), 1) : unsetenv(name_);
  }

 private:
  const char* name_;
  std::optional<std::string> previous_value_;
};

class WithEmptyCache : public testing::Test {
 protected:
  std::filesystem::path write_script(const std::string& name, const std::string& commands) const {
    std::filesystem::path script = directory_.write(name, "#!/bin/sh\n" + commands + "\n");
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    return script;
  }

  TemporaryDirectory directory_;
  ScopedEnvironmentVariable cache_{"XDG_CACHE_HOME", directory_ / "cache"};
};

class WithEachCompiler : public WithEmptyCache, public testing::WithParamInterface<std::string> {
  ScopedEnvironmentVariable compiler_{"CXX", GetParam()};
};

#define RINGSIM_WITH_EACH_COMPILER(Suite)                                 \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("g++", "clang++-22"), \
                           [](const auto& info) { return info.index == 0 ? "gcc" : "clang"; })

}  // namespace ring::test
