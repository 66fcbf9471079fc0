#include "host/runtime/inspection.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include <ringsim/host/finding.hpp>

#include "host/frontend/elf.hpp"
#include "host/runtime/toolchain.hpp"
#include "host/system/files.hpp"
#include "host/system/process.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxListedSymbols = 4;

/// The first entry whose prefix matches names a function's feature.
constexpr std::pair<std::string_view, std::string_view> kFeatures[] = {
    {"cudaGraphics", "graphics interoperability"},
    {"cudaGL", "graphics interoperability"},
    {"cudaGraph", "CUDA graphs"},
    {"cudaStreamBeginCapture", "CUDA graphs"},
    {"cudaStreamEndCapture", "CUDA graphs"},
    {"cudaCreateChannelDesc", "textures and surfaces"},
    {"cudaCreateTexture", "textures and surfaces"},
    {"cudaDestroyTexture", "textures and surfaces"},
    {"cudaCreateSurface", "textures and surfaces"},
    {"cudaDestroySurface", "textures and surfaces"},
    {"cudaIpc", "interprocess communication"},
    {"cudaImportExternal", "external resources"},
    {"cuda", "other functions of the CUDA runtime"},
    {"__cuda", "other functions of the CUDA runtime"},
    {"cublas", "cuBLAS"},
    {"cudnn", "cuDNN"},
    {"cufft", "cuFFT"},
    {"curand", "cuRAND's host API"},
    {"cusolver", "cuSOLVER"},
    {"cusparse", "cuSPARSE"},
    {"cupti", "CUPTI"},
    {"nccl", "NCCL"},
    {"nvrtc", "NVRTC"},
    {"nvJitLink", "nvJitLink"},
    {"nvjpeg", "nvJPEG"},
    {"nvshmem", "NVSHMEM"},
    {"nvml", "NVML"},
    {"npp", "NPP"},
    {"GOMP_", "OpenMP"},
    {"MPI_", "MPI"},
    {"thrd_create", "C11 threads"},
    {"pthread_cancel", "thread cancellation"},
};

/// Empty if the function may be called.
std::string_view get_refused_feature(std::string_view symbol) {
  if (symbol == "fork" || symbol == "vfork") return "child processes";
  if (symbol.size() > 2 && symbol.starts_with("cu") && std::isupper(symbol[2]) != 0)
    return "the CUDA driver API";
  const auto* found = std::ranges::find_if(
      kFeatures, [&](const auto& feature) { return symbol.starts_with(feature.first); });
  return found == std::end(kFeatures) ? "" : found->second;
}

bool has_symbol(const std::vector<Symbol>& symbols, std::string_view name, bool is_defined) {
  return std::ranges::any_of(symbols, [&](const Symbol& symbol) {
    return symbol.name == name && symbol.is_defined == is_defined;
  });
}

[[noreturn]] void throw_rebuild_error(const std::string& name, std::string_view problem) {
  throw Error(std::format(
      "{} {}. Rebuild it with ringsim-nvcc in place of nvcc: `make NVCC=ringsim-nvcc`, `cmake "
      "-DCMAKE_CUDA_COMPILER=ringsim-nvcc`, or `cuda = 'ringsim-nvcc'` in a Meson native file",
      name, problem));
}

/// The shared libraries that may hold the user's code.
std::vector<fs::path> list_user_libraries(const fs::path& executable) {
  const Outcome listing = run_program(
      {.arguments = {executable},
       .environment = {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_PRELOAD", get_runtime_library()}}});
  std::vector<fs::path> excluded = get_library_directories();
  excluded.insert(excluded.end(), {"/lib", get_standard_library().parent_path()});
  std::vector<fs::path> libraries;
  for (const auto range : listing.out | std::views::split('\n')) {
    const std::string_view line(range);
    const std::size_t begin = line.find("=> "), end = line.rfind(" (0x");
    if (begin == line.npos || end == line.npos) continue;
    const fs::path file = fs::weakly_canonical(line.substr(begin + 3, end - begin - 3));
    const std::string name = file.filename();
    if (!is_below(file, excluded) && !name.starts_with("libringsim") &&
        !name.starts_with("libcudart.") && get_refused_feature(name.substr(3)).empty())
      libraries.push_back(file);
  }
  return libraries;
}

/// A file symbol precedes the local symbols of its unit, and an instrumented unit has a constructor
/// that calls the sanitizer.
std::vector<std::string> find_unchecked_sources(const std::vector<Symbol>& symbols) {
  constexpr std::array kStartupFiles{"crtstuff.c", "abi-note.c", "init.c", "static-reloc.c"};
  constexpr std::array kExtensions{".c", ".cc", ".cpp", ".cxx", ".C"};
  std::vector<std::string> sources;
  bool is_last_unchecked = false;
  for (const Symbol& symbol : symbols) {
    if (symbol.kind == Symbol::Kind::other && symbol.value == 0 && symbol.is_defined) {
      is_last_unchecked = std::ranges::contains(kExtensions, fs::path(symbol.name).extension()) &&
                          !std::ranges::contains(kStartupFiles, symbol.name) &&
                          !symbol.name.contains("cuda_device_runtime");
      if (is_last_unchecked) sources.emplace_back(symbol.name);
    } else if (symbol.name.starts_with("_sub_I_00099_") &&
               std::exchange(is_last_unchecked, false)) {
      sources.pop_back();
    }
  }
  return sources;
}

}  // namespace

void refuse_missing_functions(const std::string& name, const std::set<std::string>& imports) {
  std::map<std::string_view, std::vector<std::string>> symbols_by_feature;
  for (const std::string& symbol : imports) {
    if (const std::string_view feature = get_refused_feature(symbol); !feature.empty())
      symbols_by_feature[feature].push_back(symbol);
  }
  std::vector<std::string> items;
  items.reserve(symbols_by_feature.size());
  for (const auto& [feature, symbols] : symbols_by_feature) {
    items.push_back(std::format("{} ({}{})", feature,
                                join(symbols | std::views::take(kMaxListedSymbols), ", "),
                                symbols.size() > kMaxListedSymbols ? ", ..." : ""));
  }
  if (!items.empty())
    throw Error(std::format("{} uses what ringsim does not simulate: {}", name, join(items, "; ")));
}

ProgramInspection inspect_program(const fs::path& executable, const std::string& name) {
  constexpr std::array kInputSymbols{"stdin",   "_ZSt3cin",       "_ZSt4wcin",      "scanf",
                                     "getchar", "__isoc99_scanf", "__isoc23_scanf", "read"};
  if (!read_file(executable).value_or("").starts_with("\177ELF"))
    throw Error(std::format("{} is neither a CUDA source nor an executable", name));
  ProgramInspection inspection;
  std::set<std::string> imports, exports;
  const auto inspect_file = [&](const fs::path& file, const std::string& file_name) {
    const ElfFile elf(file);
    const std::vector<Symbol> symbols = elf.read_symbols(), dynamic = elf.read_dynamic_symbols();
    const bool is_instrumented = has_symbol(dynamic, "__tsan_init", false);
    if (has_symbol(symbols, "__cudaRegisterFatBinary", true))
      throw_rebuild_error(file_name, "contains NVIDIA's static CUDA runtime");
    if (!is_instrumented &&
        (file == executable || has_symbol(dynamic, "__cudaRegisterFatBinary", false)))
      throw_rebuild_error(file_name, "was not built for ringsim");
    if (is_instrumented && symbols.empty()) throw_rebuild_error(file_name, "has been stripped");
    for (const Symbol& symbol : dynamic) {
      if (symbol.is_defined) exports.emplace(symbol.name);
      if (!symbol.is_defined && !symbol.is_weak) imports.emplace(symbol.name);
      inspection.reads_standard_input |=
          is_instrumented && std::ranges::contains(kInputSymbols, symbol.name);
    }
    if (is_instrumented) {
      inspection.instrumented_files.push_back(fs::canonical(file));
      inspection.unchecked_sources.append_range(find_unchecked_sources(symbols));
    } else if (std::ranges::any_of(dynamic, [](const Symbol& symbol) {
                 return !symbol.is_defined && symbol.name.starts_with("cuda");
               })) {
      inspection.unchecked_sources.push_back(file.filename());
    }
  };
  inspect_file(executable, name);
  for (const fs::path& library : list_user_libraries(executable)) inspect_file(library, library);

  const ElfFile runtime(get_runtime_library());
  for (const Symbol& symbol : runtime.read_dynamic_symbols())
    if (symbol.is_defined) exports.emplace(symbol.name);
  std::erase_if(imports, [&](const std::string& symbol) { return exports.contains(symbol); });
  refuse_missing_functions(name, imports);
  return inspection;
}

}  // namespace ring
