#include "host/frontend/source/flags.hpp"

#include <format>

#include "host/frontend/inputs.hpp"

namespace ring {
namespace {

Flags get_language_flags(CompilerFamily family) {
  const Flags common = {"-x", "c++", "-std=c++20",
                        // nvcc only warns about these.
                        "-w", "-Wno-narrowing", "-Wno-register",
                        // A GPU's semantics for arithmetic, aliasing and infinite loops.
                        "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno",
                        "-fsigned-char", "-fno-finite-loops", "-fno-threadsafe-statics"};
  return common + (family == CompilerFamily::gcc
                       ? Flags{"-fno-extern-tls-init", "-fdiagnostics-plain-output",
                               "-ftrack-macro-expansion=0", "-fmax-errors=50"}
                       : Flags{"-fno-caret-diagnostics", "-ferror-limit=50"});
}

Flags get_codegen_flags(CompilerFamily family) {
  const Flags common = {
      "-pipe", "-fPIC", "-g", "-fvisibility=hidden", "-fno-plt", "-ffunction-sections",
      "-fdata-sections",
      // Fibers switch stacks, and a large frame must not skip a stack's guard page.
      "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-fcf-protection=none",
      "-fstack-clash-protection",
      // The simulator implements these, so calls must be neither rewritten nor removed.
      "-fno-builtin-printf", "-fno-builtin-malloc", "-fno-builtin-free",
      // Call stacks are read from return addresses and frame pointers.
      "-fno-optimize-sibling-calls", "-fno-omit-frame-pointer"};
  return common +
         (family == CompilerFamily::gcc ? Flags{"-fno-ipa-icf"} : Flags{"-fstandalone-debug"});
}

Flags get_optimization_flags(CompilerFamily family) {
  if (family == CompilerFamily::clang) return {"-O2"};
  // Functions that no export reaches are not compiled. Variables must not be folded away with them.
  return {"-O2",
          "-fwhole-program",
          "-fno-ipa-reference-addressable",
          "-fno-partial-inlining",
          "-fno-var-tracking",
          "-fpeel-loops",
          "-fvect-cost-model=dynamic"};
}

/// ThreadSanitizer's instrumentation, without its library.
Flags get_memory_hook_flags(CompilerFamily family) {
  // The compiler would otherwise expand these inline, after it has added the hooks.
  const Flags common = {"-fsanitize=thread",    "-fno-builtin-memcpy", "-fno-builtin-memmove",
                        "-fno-builtin-memset",  "-fno-builtin-memcmp", "-fno-builtin-strcmp",
                        "-fno-builtin-strncmp", "-fno-builtin-strcpy", "-fno-builtin-strncpy"};
  if (family == CompilerFamily::clang) {
    return common + Flags{"-mllvm", "-tsan-distinguish-volatile",
                          "-mllvm", "-tsan-instrument-func-entry-exit=0",
                          "-mllvm", "-tsan-instrument-read-before-write"};
  }
  return common + Flags{"--param=tsan-distinguish-volatile=1",
                        "--param=tsan-instrument-func-entry-exit=0",
                        "-fno-tree-loop-distribute-patterns",
                        // A struct that is passed or returned without a copy gets no hook.
                        "-fno-elide-constructors"};
}

/// Prevents accesses from being speculated, split, or merged across source lines.
Flags get_access_preservation_flags(CompilerFamily family) {
  if (family == CompilerFamily::clang) {
    return {"-mllvm", "-enable-tail-merge=0",      "-mllvm", "-simplifycfg-hoist-common=0",
            "-mllvm", "-simplifycfg-sink-common=0"};
  }
  return {"-fno-tree-vectorize", "-fno-hoist-adjacent-loads", "-fno-code-hoisting", "-fno-tree-pre",
          "-fno-tree-loop-im", "-fno-tree-sink", "-fno-tree-cselim", "-fno-tree-tail-merge",
          "-fno-crossjumping", "-fno-tree-sra", "-fno-ipa-sra",
          // From GCC 16 on, these merge conditional stores, and remove the copy of an argument.
          "-fno-ssa-phiopt", "-fno-tree-forwprop"};
}

Flags get_arithmetic_hook_flags(CompilerFamily family) {
  // g++'s plain `bounds` skips an array at the end of a struct, and clang's also adds traps.
  return {family == CompilerFamily::gcc ? "-fsanitize=bounds-strict" : "-fsanitize=array-bounds",
          "-fsanitize=integer-divide-by-zero,shift-exponent,float-cast-overflow,alignment,return"};
}

/// Checks of a pointer against the variable that the compiler can trace it to. For the other
/// pointers, the simulator needs temporaries to have stack slots of their own.
Flags get_object_bounds_flags(CompilerFamily family) {
  if (family == CompilerFamily::gcc) return {"-fsanitize=object-size", "-fstack-reuse=named_vars"};
  return {"-fsanitize=local-bounds", "-fno-sanitize-trap=local-bounds", "-mllvm",
          "-no-stack-coloring"};
}

}  // namespace

std::vector<Flags> get_compile_stages(CompilerFamily family, Hooks hooks, bool debug) {
  const Flags codegen =
      get_codegen_flags(family) + (debug ? Flags{"-O0"} : get_optimization_flags(family));
  Flags flags = get_language_flags(family) + codegen;
  // libstdc++ would otherwise enable its assertions at -O0 only.
  flags = flags + (hooks == Hooks::memory_and_arithmetic
                       ? Flags{"-D_GLIBCXX_ASSERTIONS"}
                       : Flags{"-U_GLIBCXX_ASSERTIONS", "-D_GLIBCXX_NO_ASSERTIONS"});
  if (hooks == Hooks::none) return {flags};
  flags = flags + Flags{"-DRINGSIM_INSTRUMENTED"} + get_memory_hook_flags(family);
  if (hooks == Hooks::memory) return {flags};
  flags = flags + get_arithmetic_hook_flags(family) + get_object_bounds_flags(family);
  if (family == CompilerFamily::gcc || debug)
    return {flags + get_access_preservation_flags(family)};

  // No flag keeps clang++ from splitting copies and speculating loads, so it must add the hooks to
  // unoptimized code, and optimize afterwards.
  const Flags bitcode = {"-w", "-x", "ir"};
  // The hooks' calls of memcpy may have no line. If memcpy were described, as it is for call sites
  // in DWARF 5 or for gdb, that would be invalid, and all debug information would be dropped.
  const Flags no_call_sites = {"-gdwarf-4", "-Xclang", "-debugger-tuning=sce"};
  return {
      flags + no_call_sites + Flags{"-emit-llvm", "-Xclang", "-disable-llvm-passes"},
      // The remarks on filled locals must come before the hooks replace memset.
      bitcode + Flags{"-emit-llvm", "-O0"},
      bitcode + get_codegen_flags(family) + get_memory_hook_flags(family) +
          get_object_bounds_flags(family) + Flags{"-emit-llvm", "-O0"},
      bitcode + codegen + get_access_preservation_flags(family) + get_object_bounds_flags(family)};
}

Flags get_version_flags(CompilerFamily family, std::string_view version) {
  Flags tls_dialect = {"-mtls-dialect=gnu"};
  if (family == CompilerFamily::gcc) return tls_dialect;
  const std::string_view marker = "version ";
  const int major = std::stoi(std::string(version.substr(version.find(marker) + marker.size())));
  // Before version 19, clang++ has no other TLS dialect, and refuses the option.
  if (major >= 19) return tls_dialect;
  if (major >= 16) return {};
  return {"-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang"};
}

Flags get_generated_code_flags(CompilerFamily family, bool debug) {
  return debug ? Flags{} : Flags{"-O1", "-g1"} + get_access_preservation_flags(family);
}

Flags get_link_flags(CompilerFamily family, Hooks hooks) {
  Flags flags = {"-shared", "-nostdlib", "-fuse-ld=bfd", "-lm", "-lgcc",
                 "-Wl,--gc-sections,-Bsymbolic,-z,now",
                 // The relocations give the call graph, and the uses of undefined symbols.
                 "-Wl,--emit-relocs",
                 // The simulator gives each block its own thread-local storage.
                 "-Wl,--wrap=__tls_get_addr"};
  if (hooks == Hooks::none) return flags;
  // The simulator checks the accesses of these routines. The last is libstdc++'s assertion handler.
  for (const char* routine : {"memcpy",  "memmove",
                              "memset",  "memcmp",
                              "bcmp",    "memchr",
                              "strlen",  "strnlen",
                              "strchr",  "strcmp",
                              "strncmp", "strcpy",
                              "strncpy", "sincos",
                              "sincosf", "frexp",
                              "frexpf",  "modf",
                              "modff",   "remquo",
                              "remquof", "_ZSt21__glibcxx_assert_failPKciS0_S0_"})
    flags.push_back(std::string("-Wl,--wrap=") + routine);
  if (family == CompilerFamily::clang)
    flags.emplace_back("-Wl,--wrap=__ubsan_handle_out_of_bounds");
  return flags;
}

Flags get_load_address_flags(std::string_view identity) {
  constexpr std::uint64_t kFirstAddress = 0x3000'0000'0000;
  constexpr unsigned kSlotBits = 28;
  const std::uint64_t slot = std::stoul(compute_hash(identity).substr(0, 4), nullptr, 16);
  return {std::format("-Wl,-Ttext-segment={:#x}", kFirstAddress + (slot << kSlotBits))};
}

}  // namespace ring
