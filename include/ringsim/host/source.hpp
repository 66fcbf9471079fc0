// A source file that is compiled once, and whose handlers, kernels and types any device can use.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/host/build.hpp>
#include <ringsim/host/config.hpp>
#include <ringsim/host/type.hpp>

namespace ring {

class Program;

struct HandlerSpec {
  Named function = {};
  RingKernelConfig config = {};
};

/// The entities to compile from one file. They share a translation unit and its __device__ data.
struct SourceSpec {
  std::filesystem::path file = {};
  SourceLine where = {};  // the reference to the file, for errors
  std::vector<HandlerSpec> handlers = {};
  std::vector<Named> kernels = {};  // ordinary __global__ functions
  std::vector<Named> types = {};    // element types of buffers
  BuildOptions options = {};
};

/// A handler inside its resident loop, with its types known only by reflection.
struct AnyHandler {
  std::shared_ptr<const Program> program;
  std::size_t kernel = 0;  // its index in the program
  std::filesystem::path file;
  std::string function;
  SourceLine where;  // of its definition
  RingKernelConfig config;
  TypeRef request;
  TypeRef response;             // null if it never replies
  TypeRef state;                // null if it has none
  std::size_t inbox_bytes = 0;  // the largest payload that another kernel may send it
};

/// An ordinary __global__ function.
struct GlobalFunction {
  std::shared_ptr<const Program> program;
  std::size_t kernel = 0;  // its index in the program
  std::string name;
  SourceLine where;               // of its definition
  std::vector<Field> parameters;  // the offsets are unused
};

class Source {
 public:
  /// Translates and compiles, or throws Error at the user's line. A relative `spec.file` is
  /// resolved against the working directory; see beside().
  explicit Source(const SourceSpec& spec);

  // In the order of the SourceSpec.
  const std::vector<AnyHandler>& handlers() const { return handlers_; }
  const std::vector<GlobalFunction>& kernels() const { return kernels_; }
  const std::vector<TypeRef>& types() const { return types_; }

  /// These throw Error for an unknown name.
  const AnyHandler& handler(std::string_view id) const;
  const GlobalFunction& kernel(std::string_view name) const;

  const std::shared_ptr<const Program>& program() const { return program_; }
  /// The generated .cu.
  const std::string& cuda() const;

 private:
  std::shared_ptr<const Program> program_;
  std::vector<AnyHandler> handlers_;
  std::vector<GlobalFunction> kernels_;
  std::vector<TypeRef> types_;
};

/// Resolves `path` against the directory of the calling source file. If `caller` is relative, its
/// base directory is searched for upwards from the executable and from the working directory.
std::filesystem::path beside(const std::filesystem::path& path,
                             const char* caller = __builtin_FILE());

struct HandlerTranslator {
  /// Returns a CUDA translation unit that runs the handler `function` of `file` with `config`.
  /// Throws Error at the user's line if the handler is invalid.
  static std::string translate(const std::filesystem::path& file, const std::string& function,
                               const RingKernelConfig& config, const BuildOptions& options = {});
};

}  // namespace ring
