// Stores compiler outputs in $XDG_CACHE_HOME/ringsim, and reuses them while no input changes.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ring {

/// Everything that determines an artifact, except the files that the compiler reads.
struct CacheKey {
  std::filesystem::path compiler;  // from find_program()
  std::vector<std::string> flags;
  std::string text;  // of the translation unit
  /// A new header in one of these directories can shadow an input, which invalidates the entry.
  std::vector<std::filesystem::path> include_path;
  /// Headers below these directories are hashed, but their own directories are not monitored.
  std::vector<std::filesystem::path> system_directories;
};

/// The paths of one build.
struct Workspace {
  std::filesystem::path source;        // contains CacheKey::text, and remains in the cache
  std::filesystem::path scratch;       // an empty directory, removed after the build
  std::filesystem::path product;       // the build writes the artifact here
  std::filesystem::path dependencies;  // the build writes a make rule here, as `-MD -MF` does
};

struct Artifact {
  std::filesystem::path file;
  std::vector<std::filesystem::path> inputs;  // the files that the compiler read, in order
};

using BuildFunction = std::function<void(const Workspace&)>;

/// Calls `build` unless the cache has an intact, current artifact for `key`. If `build` throws,
/// nothing is stored. If several processes need one artifact, one builds it and the others wait.
Artifact get_or_build(const CacheKey& key, const BuildFunction& build);

/// The current artifact for `key`, if the cache has one.
std::optional<Artifact> find_cached_artifact(const CacheKey& key);

std::filesystem::path get_cache_directory();

}  // namespace ring
