// Uses ringsim as another project would: from an installed tree that has been moved, from the build
// tree, and as a subproject.
#include <sstream>

#include <gmock/gmock.h>

#include "host/frontend/nvcc.hpp"
#include "host/system/text.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

const fs::path kBuild = RINGSIM_BUILD_DIRECTORY;

class Package : public testing::Test {
 protected:
  Package() {
    fs::copy("tests/package/consumer", project_);
    for (const char* name : {"add_up.hpp", "add_up.yaml", "add_up_test.cpp"}) {
      fs::copy(fs::path("scenarios") / name, project_);
    }
  }

  std::string run(const std::vector<std::string>& arguments) {
    const Outcome outcome = run_program({arguments, project_, environment_});
    EXPECT_EQ(outcome.status, 0) << arguments[0] << '\n' << outcome.out << outcome.err;
    return outcome.out;
  }

  static fs::path find_file(const fs::path& directory, const std::string& suffix) {
    for (const fs::path& file : fs::recursive_directory_iterator(directory)) {
      if (file.native().ends_with(suffix)) return file;
    }
    throw Error(directory.string() + " has no file whose path ends in " + suffix);
  }

  void install_and_relocate() {
    run({"meson", "install", "-C", kBuild, "--no-rebuild", "--destdir", directory_ / "stage"});
    fs::rename(find_file(directory_ / "stage", "/bin/ringsim").parent_path().parent_path(),
               prefix_);
    environment_["PKG_CONFIG_PATH"] = find_file(prefix_, "/ringsim.pc").parent_path();
  }

  /// The program shows which library it was linked with, and that the headers were found.
  void build_with_pkg_config() {
    directory_.write("project/main.cpp", R"(#include <cuda/atomic>
      #include <ringsim/host/type.hpp>
      int main() { return ring::get_builtin_type("u32")->size != sizeof(cuda::atomic<unsigned>); })");
    std::vector<std::string> command = {"g++", "main.cpp", "-o", "main"};
    std::istringstream flags(run({"pkg-config", "--cflags", "--libs", "ringsim-testing"}));
    for (std::string flag; flags >> flag;) command.push_back(flag);
    run(command);
    run({project_ / "main"});
  }

  TemporaryDirectory directory_;
  const fs::path project_ = directory_ / "project", prefix_ = directory_ / "moved";
  std::map<std::string, std::string> environment_ = {{"XDG_CACHE_HOME", directory_ / "cache"},
                                                     {"LD_LIBRARY_PATH", ""}};
};

TEST_F(Package, RelocatedInstallWorksWithCMakeWithoutTheSourceTree) {
  install_and_relocate();
  run({"cmake", "-B", "build", "-DCMAKE_PREFIX_PATH=" + prefix_.string()});
  run({"cmake", "--build", "build"});
  EXPECT_THAT(run({"ctest", "--test-dir", "build", "--output-on-failure"}),
              HasSubstr("100% tests passed"));

  std::string inputs;
  for (const fs::path& file : fs::recursive_directory_iterator(directory_ / "cache"))
    if (file.filename() == "manifest") inputs += read_file(file).value();
  EXPECT_THAT(inputs, HasSubstr(prefix_));
  EXPECT_THAT(inputs, Not(HasSubstr(fs::current_path() / "include")));
  EXPECT_THAT(run({"ldd", prefix_ / "bin/ringsim"}), Not(HasSubstr(kBuild)));
}

TEST_F(Package, RelocatedInstallWorksWithPkgConfig) {
  install_and_relocate();
  build_with_pkg_config();
  EXPECT_THAT(run({"ldd", "main"}), HasSubstr(prefix_));
}

TEST_F(Package, GeneratedPropertyTestBuildsAndPasses) {
  install_and_relocate();
  run({prefix_ / "bin/ringsim", "init"});
  const std::string test = read_file(project_ / "handler_test.cpp").value();
  run({"sh", "-c", test.substr(3, test.find('\n') - 3)});
  EXPECT_THAT(run({project_ / "handler_test"}), HasSubstr("[  PASSED  ] 1 test."));
}

TEST_F(Package, BuildTreeWorksWithPkgConfig) {
  environment_["PKG_CONFIG_PATH"] = kBuild / "meson-uninstalled";
  build_with_pkg_config();
  EXPECT_THAT(run({"ldd", "main"}), HasSubstr(kBuild));
}

TEST_F(Package, DebianPackageContainsAWorkingProgram) {
  if (!find_program("dpkg-shlibdeps")) GTEST_SKIP() << "needs dpkg-dev";
  const fs::path package = directory_ / "ringsim.deb";
  run({fs::absolute("tools/package/make-deb"), kBuild, package});
  EXPECT_THAT(run({"dpkg-deb", "--field", package, "Depends"}), HasSubstr("libdw1"));
  run({"dpkg-deb", "--extract", package, prefix_});
  EXPECT_THAT(run({prefix_ / "usr/bin/ringsim", "add_up.yaml"}), HasSubstr("pass"));

  // Once installed, the library directory also holds the distribution's older runtime libraries.
  const fs::path library_directory = find_file(prefix_, "/libringsim.so").parent_path();
  if (fs::exists(library_directory / "ringsim")) {
    for (const char* name : {"libstdc++.so.6", "libgcc_s.so.1"})
      write_file(library_directory / name, "not a library");
    EXPECT_THAT(run({prefix_ / "usr/bin/ringsim", "add_up.yaml"}), HasSubstr("pass"));
  } else {
    EXPECT_THAT(run({"dpkg-deb", "--field", package, "Depends"}),
                testing::ContainsRegex(R"(libstdc\+\+6 \(>= (1[6-9]|[2-9][0-9]))"));
  }
}

class Shipping : public Package {
 protected:
  void SetUp() override {
    const auto nvcc = find_program("nvcc");
    if (!nvcc) GTEST_SKIP() << "needs nvcc";
    environment_["NVCC_APPEND_FLAGS"] = join(get_host_compiler_flags(*nvcc), " ");
    fs::copy("tests/package/shipping", project_,
             fs::copy_options::overwrite_existing | fs::copy_options::recursive);
    install_and_relocate();
  }

  void expect_rebuild_after_header_edit(const std::vector<std::string>& build_command) {
    run(build_command);
    EXPECT_EQ(run_program({{project_ / "build/adder"}}).status, 8);
    EXPECT_THAT(run({"ldd", "build/adder"}), Not(HasSubstr("libringsim")));

    std::string header = read_file(project_ / "add_up.hpp").value();
    header.insert(header.find('{', header.find("struct Ledger")) + 1, " long long added;");
    write_file(project_ / "add_up.hpp", header);
    run(build_command);
    EXPECT_EQ(run_program({{project_ / "build/adder"}}).status, 16);
  }
};

TEST_F(Shipping, CMakeGeneratesTheKernelAndExcludesTheDialectFromNvcc) {
  run({"cmake", "-B", "build", "-DCMAKE_PREFIX_PATH=" + prefix_.string()});
  expect_rebuild_after_header_edit({"cmake", "--build", "build"});
}

TEST_F(Shipping, MesonGeneratesTheKernel) {
  environment_["PATH"] = (prefix_ / "bin:").string() + std::getenv("PATH");
  run({"meson", "setup", "build"});
  expect_rebuild_after_header_edit({"ninja", "-C", "build"});
}

// Building it would take as long as building the project, so it is only configured.
TEST_F(Package, SubprojectProvidesTheLibrariesAndTheProgram) {
  fs::create_directory(project_ / "subprojects");
  fs::create_directory_symlink(fs::current_path(), project_ / "subprojects/ringsim");
  directory_.write("project/subprojects/ringsim.wrap",
                   "[wrap-git]\n[provide]\ndependency_names = ringsim, ringsim-testing\n"
                   "program_names = ringsim\n");
  run({"meson", "setup", "build", "--wrap-mode=forcefallback"});
  const std::string tests = run({"meson", "introspect", "build", "--tests"});
  EXPECT_THAT(tests, HasSubstr("subprojects/ringsim/tools/ringsim/ringsim"));
  EXPECT_THAT(tests, Not(HasSubstr("package_test")));
}

}  // namespace
}  // namespace ring::test
