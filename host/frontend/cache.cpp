// An entry is a directory named by the hash of its key. It contains the translation unit,
// artifacts, and a manifest that names the current artifact and its inputs. Each file is published
// by a rename, the manifest last, so readers need no lock. An artifact is named by the hash of its
// contents, which detects corruption and prevents the dynamic loader from reusing an older build.
#include "host/frontend/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <format>
#include <sstream>
#include <thread>

#include <ringsim/host/finding.hpp>

#include "host/frontend/inputs.hpp"
#include "host/system/files.hpp"
#include "host/system/process.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto kEntryLifetime = 30 * 24h;
/// Another process may have looked up an artifact just before it was replaced.
constexpr auto kReplacedArtifactLifetime = 1h;
constexpr auto kLockTimeout = 30min;

constexpr const char* kManifestName = "manifest";
constexpr const char* kSourceName = "unit.cu";

std::string get_environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string compute_key_hash(const CacheKey& key) {
  std::string text = std::format("{}\n{} {} {}", key.compiler.native(),
                                 fs::canonical(key.compiler).native(), fs::file_size(key.compiler),
                                 fs::last_write_time(key.compiler).time_since_epoch().count());
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
                           "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    text += '\0' + get_environment_variable(name);
  }
  for (const std::string& flag : key.flags) text += '\0' + flag;
  for (const fs::path& directory : key.include_path) text += '\0' + directory.native();
  return compute_hash(text + '\0' + key.text);
}

void mark_used(const fs::path& file) { utimensat(AT_FDCWD, file.c_str(), nullptr, 0); }

bool is_expired(const fs::path& file, std::chrono::hours lifetime) {
  std::error_code error;
  const auto last_use = fs::last_write_time(file, error);
  return !error && last_use + lifetime < fs::file_time_type::clock::now();
}

std::optional<Artifact> find_artifact(const fs::path& entry, const CacheKey& key) {
  std::istringstream manifest(read_file(entry / kManifestName).value_or(""));
  std::string name, fingerprint;
  if (!std::getline(manifest, name) || !std::getline(manifest, fingerprint)) return std::nullopt;
  Artifact artifact{entry / name};
  for (std::string input; std::getline(manifest, input);) artifact.inputs.emplace_back(input);
  if (compute_fingerprint(artifact.inputs, key.include_path, key.system_directories) != fingerprint)
    return std::nullopt;
  if (compute_hash(read_file(artifact.file).value_or("")) != name) return std::nullopt;
  mark_used(artifact.file);
  mark_used(entry);
  return artifact;
}

void lock_entry(const FileDescriptor& directory, const fs::path& entry) {
  const auto deadline = std::chrono::steady_clock::now() + kLockTimeout;
  while (flock(directory.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error(std::format("another process has locked the cache entry {} for over {} minutes",
                              entry.native(), kLockTimeout.count()));
    }
    std::this_thread::sleep_for(5ms);
  }
}

/// Removes replaced artifacts and the files of killed builds. The caller holds the lock.
void remove_stale_files(const fs::path& entry) {
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(entry)) {
    if (file.extension() == ".part" || is_expired(file, kReplacedArtifactLifetime))
      fs::remove_all(file, ignored);
  }
}

void remove_expired_entries() {
  std::error_code ignored;
  for (const fs::path& entry : fs::directory_iterator(get_cache_directory())) {
    const bool is_entry = entry.filename().native().size() == compute_hash("").size();
    if (is_entry && is_expired(entry, kEntryLifetime)) fs::remove_all(entry, ignored);
  }
}

auto get_change_time(const fs::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

struct ScratchDirectory {
  explicit ScratchDirectory(fs::path directory) : path(std::move(directory)) {
    fs::create_directory(path);
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

Artifact build_artifact(const fs::path& entry, const CacheKey& key, const BuildFunction& build) {
  const ScopedSignalBlock signal_block;
  remove_stale_files(entry);
  write_file(entry / kSourceName, key.text);
  const ScratchDirectory scratch(entry / std::format("{}.part", gettid()));
  const auto start_time = get_change_time(scratch.path);
  const Workspace workspace{entry / kSourceName, scratch.path, scratch.path / "product",
                            scratch.path / "product.d"};
  build(workspace);

  const auto bytes = read_file(workspace.product);
  const auto rule = read_file(workspace.dependencies);
  if (!bytes || !rule) throw Error(std::format("{} wrote no output", key.compiler.native()));
  Artifact artifact{entry / compute_hash(*bytes), parse_prerequisites(*rule)};
  fs::rename(workspace.product, artifact.file);

  // If an input changed during the build, the version that the compiler read is unknown.
  const auto fingerprint =
      compute_fingerprint(artifact.inputs, key.include_path, key.system_directories);
  const auto has_changed = [&](const fs::path& file) { return get_change_time(file) > start_time; };
  if (fingerprint && std::ranges::none_of(artifact.inputs, has_changed)) {
    std::string manifest = std::format("{}\n{}\n", artifact.file.filename().native(), *fingerprint);
    for (const fs::path& input : artifact.inputs) manifest += input.native() + '\n';
    write_file(entry / kManifestName, manifest);
  }
  return artifact;
}

}  // namespace

fs::path get_cache_directory() {
  fs::path base = get_environment_variable("XDG_CACHE_HOME");
  const fs::path home = get_environment_variable("HOME");
  if (base.empty() && home.empty())
    throw Error("the compile cache has no directory: set XDG_CACHE_HOME or HOME");
  if (base.empty()) base = home / ".cache";
  return fs::absolute(base / "ringsim").lexically_normal();
}

std::optional<Artifact> find_cached_artifact(const CacheKey& key) {
  return find_artifact(get_cache_directory() / compute_key_hash(key), key);
}

Artifact get_or_build(const CacheKey& key, const BuildFunction& build) try {
  const std::string hash = compute_key_hash(key);
  const fs::path entry = get_cache_directory() / hash;
  if (auto artifact = find_artifact(entry, key)) return *artifact;

  // Scans the whole cache for one new entry in 16, which amortizes the cost.
  if (fs::create_directories(entry) && hash.starts_with('0')) remove_expired_entries();
  const FileDescriptor directory(open(entry.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  lock_entry(directory, entry);
  if (auto artifact = find_artifact(entry, key)) return *artifact;
  return build_artifact(entry, key, build);
} catch (const fs::filesystem_error& error) {
  throw Error(std::format("cannot use the compile cache (XDG_CACHE_HOME selects it): {}: {}",
                          error.path1().native(), error.code().message()));
}

}  // namespace ring
