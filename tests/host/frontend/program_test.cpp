#include <algorithm>
#include <set>

#include "host/frontend/elf.hpp"
#include "host/frontend/errors.hpp"
#include "tests/host/frontend/compiler_fixture.hpp"

namespace ring::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

const SourceLine kScenario{"/scenario.yaml", 7};

class SourceFrontend : public WithEachCompiler {
 protected:
  Unit make_unit(std::string_view source, const std::string& kernel = "k") {
    file_ = directory_.write("a diréctory/source.cu", source);
    return {.text = format_include_line(file_),
            .kernels = {{kernel, kScenario}},
            .options = {.frontend = Frontend::source}};
  }

  static Error get_compile_error(const Unit& unit) {
    return capture_error([&] { Program(unit).get_module(); });
  }

  void expect_refusal(std::string_view source, unsigned line, const std::string& cause) {
    const Error error = get_compile_error(make_unit(source));
    EXPECT_EQ(error.where(), (SourceLine{file_, line})) << error.what();
    EXPECT_THAT(error.cause(), HasSubstr(cause));
  }

  /// The undefined dynamic symbols of `module`.
  static std::vector<std::string> get_imports(const KernelModule& module) {
    std::vector<std::string> names;
    for (const ElfFile file(module.get_library_path());
         const Symbol& symbol : file.read_dynamic_symbols()) {
      if (!symbol.is_defined) names.emplace_back(symbol.name);
    }
    return names;
  }

  std::string file_;
};
RINGSIM_WITH_EACH_COMPILER(SourceFrontend);

TEST_P(SourceFrontend, DescribesKernelsFunctionsAndVariables) {
  Unit unit = make_unit(R"(struct Request { int n; };
    __device__ int counter = 3;
    __device__ inline float answer(const Request& request, long& state, Request* unused) { return request.n + state; }
    namespace app {
    template <class T, int n>
    __global__ void fill(T* out, Request request) {
      __shared__ T tile[n];
      extern __shared__ short spill[];
      tile[threadIdx.x] = spill[request.n];
      out[0] = tile[1] + counter++;
    }
    }
    __global__ void unexported() { __shared__ int other[2]; other[threadIdx.x] = 1; })",
                        "app::fill<float, 8>");
  unit.functions = {{"answer"}};
  const Program program(unit);

  const KernelEntry& kernel = program.get_module().get_entry(0);
  EXPECT_THAT(kernel.name, StartsWith("app::fill<float"));
  EXPECT_EQ(kernel.where, (SourceLine{file_, 6}));
  EXPECT_EQ(kernel.static_shared_bytes, 8 * sizeof(float));
  const auto& parameters = kernel.parameters;
  ASSERT_EQ(parameters.size(), 2U);
  EXPECT_EQ(parameters[0].type->name + " " + parameters[0].name, "float* out");
  EXPECT_EQ(parameters[1].type->name + " " + parameters[1].name, "Request request");

  const Function answer = program.get_reflection().get_function(0);
  EXPECT_EQ(answer.where, (SourceLine{file_, 3}));
  EXPECT_EQ(answer.result->name, "float");
  std::vector<std::string> declarations;
  declarations.reserve(answer.parameters.size());
  for (const Parameter& p : answer.parameters) {
    declarations.push_back((p.is_const ? "const " : "") + p.type->name +
                           (p.is_reference ? "& " : " ") + p.name);
  }
  EXPECT_THAT(declarations,
              ElementsAre("const Request& request", "long& state", "Request* unused"));

  std::vector<std::tuple<Variable::Storage, std::string, unsigned>> variables;
  for (const Variable& variable : program.get_module().get_variables()) {
    const Declaration declared = program.get_module().get_declaration(variable);
    variables.emplace_back(variable.storage,
                           declared.name + " " + (declared.type ? declared.type->name : ""),
                           declared.where.line);
  }
  // clang++ says nothing about variables that are only declared.
  const bool gcc = GetParam() == "g++";
  using enum Variable::Storage;
  EXPECT_THAT(variables,
              UnorderedElementsAre(
                  std::tuple(device, "counter int", 2), std::tuple(shared, "tile float[8]", 7),
                  std::tuple(dynamic_shared, gcc ? "spill short[0]" : "spill ", gcc ? 8 : 0)));
}

TEST_P(SourceFrontend, EveryInstructionOfAKernelIsAtOneOfItsLines) {
  std::string source = R"(__global__ void k(int* p) {
      atomicAdd(p, 1);
      p[1] = 2;
      __threadfence();
    }
    __global__ void large_and_discarded(volatile int* p) {)";
  for (int i = 0; i < 400; ++i) source += "\np[p[0]] = 1;";
  const Program program(make_unit(source + "}"));
  const KernelModule& module = program.get_module();
  std::set<unsigned> lines;
  for (const ElfFile file(module.get_library_path()); const Symbol& symbol : file.read_symbols()) {
    for (std::size_t i = 0; symbol.name == "_Z1kPi" && i < symbol.size; ++i) {
      EXPECT_EQ(get_headline(module.get_inline_stack(symbol.value + i)).file, file_);
      lines.insert(get_headline(module.get_inline_stack(symbol.value + i)).line);
    }
  }
  EXPECT_THAT(lines, IsSupersetOf({2U, 3U, 4U}));
  EXPECT_LE(*lines.rbegin(), 5U);
}

TEST_P(SourceFrontend, InlineStackNamesEachFunctionAndItsOrigin) {
  const Program program(make_unit(R"(__device__ __forceinline__ void count(int* p) {
      atomicAdd(p, 1);
    }
    __global__ void k(int* p) { count(p); })"));
  const KernelModule& module = program.get_module();
  std::span<const StackFrame> deepest;
  for (std::size_t i = 0; i < module.get_entry(0).code_bytes; ++i) {
    const auto stack = module.get_inline_stack(module.get_entry(0).code_offset + i);
    if (stack.size() > deepest.size()) deepest = stack;
  }
  const unsigned user_frame = find_user_frame(deepest).value();
  ASSERT_GT(user_frame, 0U);
  EXPECT_EQ(deepest[user_frame - 1].origin, StackFrame::Origin::builtin);
  EXPECT_THAT(deepest[user_frame - 1].function, StartsWith("atomicAdd"));
  EXPECT_THAT(deepest.subspan(user_frame),
              ElementsAre(StackFrame{"count", {file_, 2}}, StackFrame{"k", {file_, 4}}));
}

TEST_P(SourceFrontend, ClassifiesConstantVariables) {
  const Program program(make_unit(R"(extern __constant__ float weights[];
    __constant__ float weights[4];
    namespace app { __device__ __constant__ __align__(16) int offsets[2] = {1, 2}; }
    __device__ const short primes[] = {2, 3, 5, 7, 11};
    __device__ int counters[2];
    __global__ void k(int n) { counters[n] = weights[n] + app::offsets[n] + primes[n]; })"));
  std::vector<std::tuple<std::string, Variable::Storage, bool>> variables;
  for (const Variable& variable : program.get_module().get_variables()) {
    variables.emplace_back(program.get_module().get_declaration(variable).name, variable.storage,
                           variable.is_read_only);
  }
  using enum Variable::Storage;
  EXPECT_THAT(variables, UnorderedElementsAre(std::tuple("weights", constant, false),
                                              std::tuple("offsets", constant, false),
                                              std::tuple("primes", constant, true),
                                              std::tuple("counters", device, false)));
}

TEST_P(SourceFrontend, ReadsLaunchBoundsInEveryBuild) {
  Unit unit = make_unit(R"(template <int a, int b> constexpr int kProduct = a * b;
    __global__ void k() {}
    extern "C" __global__ void __launch_bounds__(1024, 1) largest() {}
    __launch_bounds__(33) static __global__ void declared(int*);
    static __global__ void declared(int* p) { *p = 1; }
    template <int n> __global__ void __launch_bounds__(kProduct<n, 32>, 2) scaled() {})");
  unit.kernels = {{"k"}, {"largest"}, {"declared"}, {"scaled<3>"}, {"scaled<4>"}};
  for (const BuildOptions& options : {BuildOptions{}, {.checks = false}, {.debug = true}}) {
    unit.options = options;
    const Program program(unit);
    std::vector<unsigned> bounds;
    bounds.reserve(unit.kernels.size());
    for (std::size_t i = 0; i < unit.kernels.size(); ++i)
      bounds.push_back(program.get_module().get_entry(i).max_threads_per_block.value_or(0));
    // clang++ rounds a bound up to a power of two.
    EXPECT_THAT(bounds, GetParam() == "g++" ? ElementsAre(0, 1024, 33, 96, 128)
                                            : ElementsAre(0, 1024, 64, 128, 128));
  }
}

TEST_P(SourceFrontend, RejectsHostAtomicsAtUsersLine) {
  Unit unit = make_unit(
      "#include <atomic>\n__global__ void k(int* p) {\n std::atomic_ref(*p).fetch_add(1);\n}");
  for (const bool debug : {false, true}) {
    unit.options.debug = debug;
    const Error error = get_compile_error(unit);
    EXPECT_EQ(error.where(), (SourceLine{file_, 3})) << error.what();
    EXPECT_THAT(error.cause(), HasSubstr("use cuda::atomic or cuda::atomic_ref"));
  }
}

TEST_P(SourceFrontend, RejectsWhatOnlyNvccDiagnoses) {
  const std::string kernel = "\n__global__ void k(int* p) { *p = helper(*p); }";
  expect_refusal("\nint helper(int x) { return x * x; }" + kernel, 2,
                 "'helper' is a host function");
  expect_refusal("template <class T>\nstatic inline T helper(T x) { return x * x; }" + kernel, 2,
                 "'helper' is a host function");
  expect_refusal("__device__ int helper(int n) {\n int v[n]; v[n / 2] = 1; return v[0]; }" + kernel,
                 2, "'v' is not a constant");
  expect_refusal(
      "__device__ int helper(int n) {\n __shared__ int s[2] = {}; return s[n]; }" + kernel, 2,
      "'s' has an initializer");
}

TEST_P(SourceFrontend, AcceptsDeviceQualifierInAnyPosition) {
  const Program program(make_unit(R"(#define DEVICE __device__
    DEVICE int by_macro(int x) { return x + 1; }
    __device__

    int on_earlier_line(int x) { return x * 3; }
    __device__ int by_prototype(int);
    int by_prototype(int x) { return x * 5; }
    constexpr int relaxed(int x) { return x * 7; }
    int unused_host_function(int n) { int v[n]; return v[0] = n; }
    __global__ void k(int* p) {
      struct Local {
        int get(int x) { return x * 9; }
        static int get_static(int x) { return x * 11; }
      };
      __shared__ int s; s = Local().get(Local::get_static(*p));
      *p = by_macro(on_earlier_line(by_prototype(relaxed(s))));
    })"));
  EXPECT_EQ(program.get_module().get_entry(0).name, "k");
}

TEST_P(SourceFrontend, CountsSharedMemoryOfCallees) {
  Unit unit = make_unit(R"(__shared__ int global_tile[4];
    __device__ __noinline__ int* get_tile() { __shared__ int tile[8]; return tile; }
    __global__ void k(int n) { __shared__ int own[1]; own[n] = get_tile()[n] + global_tile[n]; }
    __global__ void other(int n) { __shared__ int own[2]; own[n] = 1; })");
  unit.kernels.push_back({"other"});
  const Program program(unit);
  EXPECT_EQ(program.get_module().get_entry(0).static_shared_bytes, 13 * sizeof(int));
  EXPECT_EQ(program.get_module().get_entry(1).static_shared_bytes, 2 * sizeof(int));
}

TEST_P(SourceFrontend, CopiesAndWriteOnlyVariablesReachAHook) {
  const Program program(make_unit(R"(#include <string.h>
    __device__ short last;
    __global__ void k(char* p) { memcpy(p, p + 64, 24); memset(p + 128, 1, 24); last = 1; })"));
  EXPECT_THAT(get_imports(program.get_module()),
              IsSupersetOf({"__wrap_memcpy", "__wrap_memset", "__tsan_write2"}));
}

TEST_P(SourceFrontend, WithoutChecksOnlyVolatileNeedsHooks) {
  Unit unit = make_unit("__global__ void k(ACCESS int* p) { p[0] = p[1] / p[2]; }");
  unit.options = {.defines = {"ACCESS="}, .checks = false};
  EXPECT_THAT(get_imports(Program(unit).get_module()), Not(Contains(HasSubstr("san_"))));
  unit.options.defines = {"ACCESS=volatile"};
  const auto imports = get_imports(Program(unit).get_module());
  EXPECT_THAT(imports, Contains("__tsan_volatile_read4"));
  EXPECT_THAT(imports, Not(Contains(StartsWith("__ubsan"))));
}

TEST_P(SourceFrontend, DiscardsHostCode) {
  const Program program(make_unit(R"(int defined_elsewhere();
    struct Log { Log() { defined_elsewhere(); } ~Log() { defined_elsewhere(); } } host_log;
    __global__ void k() {}
    int main() { return defined_elsewhere(); })"));
  EXPECT_THAT(get_imports(program.get_module()), Not(Contains(HasSubstr("elsewhere"))));
}

TEST_P(SourceFrontend, AnErrorHasTheUsersLineAndItsText) {
  expect_refusal("__global__ void k(int* p) {\r\n  p[0] = missing;\r\n}\r\n", 2,
                 "\n  p[0] = missing;");
  expect_refusal("\n\n#include \"absent.h\"\n", 3, "absent.h");
  EXPECT_THAT(get_compile_error(make_unit({"\xFF\xFEi\0n\0t\0", 8})).cause(), HasSubstr("UTF-16"));
}

TEST_P(SourceFrontend, ReportsLibraryErrorAtUsersCall) {
  directory_.write(
      "overlay/ringsim/only.hpp",
      "template <class T> void only() { static_assert(sizeof(T) == 4, \"four bytes\"); }");
  Unit unit = make_unit("#include <ringsim/only.hpp>\n__global__ void k() {\n only<char>();\n}");
  unit.options.overlay = directory_ / "overlay";
  const Error error = get_compile_error(unit);
  EXPECT_EQ(error.where(), (SourceLine{file_, 3}));
  EXPECT_THAT(error.cause(), HasSubstr("four bytes"));
}

TEST_P(SourceFrontend, AnUndefinedFunctionIsNamedAtItsCall) {
  expect_refusal("__device__ int helper(int);\n__global__ void k(int* p) {\n *p = helper(1);\n}", 3,
                 "'helper(int)'");
}

TEST_P(SourceFrontend, RejectsDynamicInitialization) {
  expect_refusal(
      "int measure();\n__device__ int size = measure();\n__global__ void k(int* p) { *p = size; }",
      2, "'size' needs dynamic initialization");
}

TEST_P(SourceFrontend, RefusesUnsupportedFeaturesByName) {
  const auto kernel = [](const std::string& body) {
    return "#define FENCE asm volatile(\"membar.gl;\")\n__global__ void k(int* p) {\n" + body +
           "\n}";
  };
  expect_refusal(kernel(R"(asm volatile("mov.u32 %0, %%laneid;" : "=r"(*p));)"), 3, "inline PTX");
  expect_refusal(kernel(R"(asm("ld.u32 %0, [%1];" : "=f"(*p) : "l"(p));)"), 3, "inline PTX");
  expect_refusal("\n#include <mma.h>", 2, "does not simulate tensor cores (wmma)\n");
  EXPECT_THROW(Program(make_unit("#include <mma.h>")).get_module(), UnsupportedFeature);
  expect_refusal(kernel("FENCE;"), 3, "inline PTX");
  expect_refusal(kernel("*p = tex1Dfetch<int>(1, 0);"), 3, "textures");
  expect_refusal(kernel("}\nint main() {\n unknown();\n k<<<1, 1>>>(0);"), 6, "<<<>>>");
}

TEST_P(SourceFrontend, ReportsInvalidNameAtScenarioLine) {
  const auto cause = [&](const Unit& unit) {
    const Error error = get_compile_error(unit);
    EXPECT_EQ(error.where(), kScenario) << error.what();
    return error.cause();
  };
  const char* const source =
      "template <int n> __global__ void many() {}\nint value() { return 1; }\n"
      "__device__ void helper() {}";
  EXPECT_THAT(cause(make_unit(source, "absent")), HasSubstr("no kernel named 'absent'"));
  EXPECT_THAT(cause(make_unit(source, "many")), HasSubstr("template arguments"));
  EXPECT_THAT(cause(make_unit(source, "helper")), HasSubstr("not __global__"));
  EXPECT_THAT(cause(make_unit(source, "value")), HasSubstr("returns void"));
  EXPECT_THAT(cause(make_unit(source, "value); int x = (1")),
              HasSubstr("not the name of a kernel"));

  Unit unit = make_unit(source, "many<1>");
  unit.types = {{"Absent", kScenario}};
  EXPECT_THAT(cause(unit), HasSubstr("no type named 'Absent'"));
  unit.text += "void generated() { handler(); }";
  unit.functions = {{"handler", kScenario}};
  EXPECT_THAT(cause(unit), HasSubstr("no function named 'handler'"));
}

TEST_P(SourceFrontend, TheSourceHashIgnoresPathsAndLineEndings) {
  const auto hash = [&](const std::string& name, const std::string& header) {
    const fs::path inner = directory_.write(name + "/inner.h", header);
    const fs::path outer =
        directory_.write(name + "/outer.cu", "#include <stddef.h>\n#include \"inner.h\"");
    const Program program({format_include_line(outer)});
    EXPECT_THAT(program.get_sources(), ElementsAre(outer, inner));
    return program.compute_source_hash();
  };
  const std::string clean = hash("clean", "int a;\n");
  EXPECT_EQ(hash("windows", "\xEF\xBB\xBFint a;\r\n"), clean);
  EXPECT_NE(hash("clean", "int b;\n"), clean);
}

TEST_P(SourceFrontend, AKilledOrMissingCompilerIsNamed) {
  const fs::path script = write_script("compiler", "kill -KILL $$");
  for (const auto& [compiler, cause] : {std::pair(script, "killed"), {"absent++", "'absent++'"}}) {
    const ScopedEnvironmentVariable variable("CXX", compiler);
    EXPECT_THAT(get_compile_error(make_unit("")).cause(), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace ring::test
