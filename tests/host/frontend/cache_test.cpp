#include "host/frontend/cache.hpp"

#include <sys/resource.h>

#include <atomic>
#include <thread>

#include "host/frontend/inputs.hpp"
#include "tests/host/frontend/compiler_fixture.hpp"

namespace ring::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST(Prerequisites, AreParsedWithMakeEscapes) {
  EXPECT_THAT(parse_prerequisites("out.o : /a\\ b/c.h \\\n /d$$\\#.h /a\\ b/c.h\n/d.h:\n"),
              ElementsAre("/a b/c.h", "/d$#.h"));
}

/// The artifact is the preprocessor's output, which shows what it read.
class Cache : public WithEmptyCache {
 protected:
  Cache() { directory_.write("second/value.h", "one"); }

  void preprocess(const Workspace& workspace) {
    ++build_count_;
    Command command{{key_.compiler, "-x", "c", "-E", "-P", workspace.source, "-MD", "-MF",
                     workspace.dependencies, "-o", workspace.product}};
    for (const fs::path& directory : key_.include_path)
      command.arguments.push_back("-I" + directory.string());
    ASSERT_EQ(run_program(command).status, 0);
  }
  Artifact get_artifact() {
    return get_or_build(key_, [&](const Workspace& workspace) { preprocess(workspace); });
  }
  std::string get_text() { return read_file(get_artifact().file).value(); }

  std::vector<std::string> list_files() const {
    std::vector<std::string> names;
    for (const fs::path& entry : fs::directory_iterator(get_cache_directory())) {
      for (const fs::path& file : fs::directory_iterator(entry)) names.push_back(file.filename());
    }
    return names;
  }

  ScopedEnvironmentVariable non_ascii_cache_{"XDG_CACHE_HOME", directory_ / "a caché"};
  CacheKey key_{*find_program("g++"),
                {},
                "#include <value.h>\n",
                {directory_ / "first", directory_ / "second"}};
  std::atomic<int> build_count_ = 0;
};

TEST_F(Cache, ReusesArtifactWhileInputsAreUnchanged) {
  EXPECT_EQ(get_text(), "one\n");
  directory_.write("second/value.h", "one");
  directory_.write("second/unrelated.h", "");
  EXPECT_EQ(get_text(), "one\n");
  EXPECT_EQ(build_count_, 1);
}

TEST_F(Cache, DetectsEditWithSameSizeAndTime) {
  const fs::path previous = get_artifact().file;
  const auto time = fs::last_write_time(directory_ / "second/value.h");
  fs::last_write_time(directory_.write("second/value.h", "two"), time);
  EXPECT_EQ(get_text(), "two\n");
  EXPECT_NE(get_artifact().file, previous);
}

TEST_F(Cache, DetectsShadowingHeader) {
  directory_.write("second/value.h", "#include \"deep/inner.h\"");
  directory_.write("first/deep/inner.h", "far");
  EXPECT_EQ(get_text(), "far\n");
  directory_.write("second/deep/inner.h", "beside");
  EXPECT_EQ(get_text(), "beside\n");
  directory_.write("first/value.h", "earlier");
  EXPECT_EQ(get_text(), "earlier\n");
}

TEST_F(Cache, DetectsNewHasIncludeResult) {
  directory_.write("second/value.h", "#if __has_include(<extra.h>)\nwith\n#else\nwithout\n#endif");
  EXPECT_EQ(get_text(), "without\n");
  directory_.write("first/extra.h", "");
  EXPECT_EQ(get_text(), "with\n");
}

TEST_F(Cache, DetectsChangedFlagOrCompiler) {
  const auto install = [&](const std::string& script) {
    key_.compiler = write_script("compiler", script);
  };
  install("exec g++ \"$@\"");
  EXPECT_EQ(get_text(), "one\n");
  install("exec g++ -Done=1 \"$@\"");
  EXPECT_EQ(get_text(), "1\n");
  key_.flags = {"-DX"};
  get_artifact();
  EXPECT_EQ(build_count_, 3);
}

TEST_F(Cache, RebuildsIfInputChangedDuringBuild) {
  get_or_build(key_, [&](const Workspace& workspace) {
    preprocess(workspace);
    std::this_thread::sleep_for(20ms);  // longer than one tick of the file system's clock
    directory_.write("second/value.h", "two");
  });
  EXPECT_EQ(get_text(), "two\n");
}

TEST_F(Cache, RecoversFromAnyCorruptFile) {
  const fs::path entry = get_artifact().file.parent_path();
  for (const std::string& name : list_files()) {
    for (const char* corruption : {"", "garbage\n\n/"}) {
      write_file(entry / name, corruption);
      EXPECT_EQ(get_text(), "one\n") << name;
    }
    fs::remove(entry / name);
    EXPECT_EQ(get_text(), "one\n") << name;
  }
}

TEST_F(Cache, ConcurrentCallersBuildOnce) {
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers)
    caller = std::jthread([&] { EXPECT_EQ(get_text(), "one\n"); });
  callers.clear();
  EXPECT_EQ(build_count_, 1);
}

TEST_F(Cache, DiscardsFailedBuild) {
  const auto fail = [](const Workspace& workspace) {
    write_file(workspace.product, "partial");
    throw Error("failed");
  };
  EXPECT_STREQ(capture_error([&] { get_or_build(key_, fail); }).what(), "failed");
  EXPECT_THAT(list_files(), ElementsAre("unit.cu"));
  EXPECT_EQ(get_text(), "one\n");
}

TEST_F(Cache, AFullDiskIsAnErrorAndLeavesNothing) {
  const auto build_with_size_limit = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit none{4, 4};
    setrlimit(RLIMIT_FSIZE, &none);
    std::_Exit(capture_error([&] { get_artifact(); }).cause().starts_with("cannot write") ? 2 : 1);
  };
  EXPECT_EXIT(build_with_size_limit(), testing::ExitedWithCode(2), "");
  EXPECT_THAT(list_files(), ElementsAre());
  EXPECT_EQ(get_text(), "one\n");
}

TEST_F(Cache, InterruptLeavesNoFileOrProcess) {
  const auto interrupted = [&](const Workspace& workspace) {
    write_file(workspace.product, "partial");
    run_program({{"sh", "-c", "echo $$ > pid; kill -TERM $PPID; sleep 1000"}, directory_.path()});
  };
  EXPECT_EXIT(capture_error([&] { get_or_build(key_, interrupted); }),
              testing::KilledBySignal(SIGTERM), "");
  EXPECT_THAT(list_files(), ElementsAre("unit.cu"));
  EXPECT_FALSE(
      fs::exists("/proc/" + std::to_string(std::stoi(read_file(directory_ / "pid").value()))));
}

TEST_F(Cache, RemovesFilesOfKilledBuild) {
  EXPECT_EXIT(get_or_build(key_, [](const Workspace&) { raise(SIGKILL); }),
              testing::KilledBySignal(SIGKILL), "");
  const std::string name = get_artifact().file.filename();
  EXPECT_THAT(list_files(), UnorderedElementsAre("unit.cu", "manifest", name));
}

TEST_F(Cache, ReportsUnusableDirectory) {
  const ScopedEnvironmentVariable file("XDG_CACHE_HOME", directory_ / "second/value.h");
  EXPECT_THAT(capture_error([&] { get_artifact(); }).what(), HasSubstr("XDG_CACHE_HOME"));
}

}  // namespace
}  // namespace ring::test
