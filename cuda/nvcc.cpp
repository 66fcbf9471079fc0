#include "cuda/nvcc.hpp"

#include <format>

#include "cuda/layout_assertions.hpp"
#include "cuda/stack_analysis.hpp"
#include "host/frontend/cache.hpp"
#include "host/frontend/program.hpp"
#include "host/system/files.hpp"
#include "host/system/text.hpp"

namespace ring::hardware {
namespace {

/// A kernel may be a template instance or have internal linkage, so only nvcc knows its symbol.
/// Taking its address instantiates it, and puts the symbol in the PTX.
std::string generate_source(const Unit& unit) {
  std::string text = "#include <ringsim/cuda/failed_assert.hpp>\n" + unit.text;
  text += std::format(R"(
#include <stdio.h>
extern "C" __global__ void {}(unsigned long long* word) {{
  if (*word != 0) printf("%p", malloc(*word));
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(*word));
}}
extern "C" __global__ void {}(unsigned long long*) {{ __trap(); }}
)",
                      kWarmUpKernel, kTrapKernel);
  for (std::size_t i = 0; i < unit.kernels.size(); ++i) {
    text += std::format("extern \"C\" {{ __device__ void* ringsim_symbol_{} = (void*)({}); }}\n", i,
                        unit.kernels[i].expression);
  }
  return text;
}

/// Also removes that variable: a kernel whose address is taken is set up for device-side launches.
std::string extract_symbol(std::string& ptx, std::size_t index) {
  const std::string marker = std::format(" ringsim_symbol_{} = ", index);
  const std::size_t position = ptx.find(marker);
  if (position == std::string::npos) throw Error("nvcc's output does not name a kernel's symbol");
  const std::size_t line = ptx.rfind('\n', position), start = position + marker.size();
  const std::size_t end = ptx.find(';', start);
  std::string symbol = ptx.substr(start, end - start);
  ptx.erase(line, end + 1 - line);
  return symbol;
}

void run_nvcc_or_throw(const CacheKey& key, const Workspace& workspace,
                       const std::vector<std::string>& arguments) {
  const Outcome outcome = run_nvcc(key, workspace, arguments);
  if (outcome.status != 0) throw Error("nvcc rejects the source:\n" + outcome.err + outcome.out);
}

/// Appends the backend's own kernels, without their module header, to the user's PTX.
std::string merge_ptx(const std::string& user_ptx, std::string backend_ptx) {
  backend_ptx.erase(0, backend_ptx.find('\n', backend_ptx.find(".address_size")));
  for (std::size_t at = 0; (at = backend_ptx.find("$str", at)) != std::string::npos;)
    backend_ptx.insert(++at, "ringsim_");
  return user_ptx + backend_ptx;
}

std::string read_required_file(const std::filesystem::path& file) {
  std::optional<std::string> contents = read_file(file);
  if (!contents) throw Error("cannot read " + file.string());
  return *std::move(contents);
}

}  // namespace

Image build_image(const Program& program, const std::string& architecture) {
  const Unit& unit = program.get_unit();
  const bool is_ptx = !unit.ptx_file.empty();
  CacheKey key = make_nvcc_key(
      program, generate_source(is_ptx ? Unit{} : unit) + format_layout_assertions(program));
  if (is_ptx)
    key.text += std::format("// {} {}\n", program.compute_source_hash(),
                            join(*program.get_compilation().ptx_symbols, " "));
  key.flags.push_back("-arch=" + architecture);

  // The artifact is the kernels' symbols, one per line, and then the cubin.
  const Artifact product = get_or_build(key, [&](const Workspace& workspace) {
    const auto ptx_file = workspace.scratch / "unit.ptx", cubin = workspace.scratch / "unit.cubin";
    run_nvcc_or_throw(key, workspace,
                      {"-x", "cu", "-ptx", workspace.source, "-o", ptx_file, "-MD", "-MF",
                       workspace.dependencies});
    std::string ptx = read_required_file(ptx_file), symbols;
    for (std::size_t i = 0; i < unit.kernels.size(); ++i)
      symbols +=
          (is_ptx ? program.get_compilation().ptx_symbols->at(i) : extract_symbol(ptx, i)) + '\n';
    write_file(ptx_file, is_ptx ? merge_ptx(read_required_file(unit.ptx_file), ptx) : ptx);
    run_nvcc_or_throw(key, workspace, {"-cubin", ptx_file, "-o", cubin});
    write_file(workspace.product, symbols + read_required_file(cubin));
  });

  Image image{.cubin = read_required_file(product.file),
              .has_unbounded_stack = has_unbounded_stack(program)};
  std::size_t start = 0;
  while (image.kernels.size() < unit.kernels.size()) {
    const std::size_t end = image.cubin.find('\n', start);
    image.kernels.push_back(image.cubin.substr(start, end - start));
    start = end + 1;
  }
  image.cubin.erase(0, start);
  return image;
}

}  // namespace ring::hardware
