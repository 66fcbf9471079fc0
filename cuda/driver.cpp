#include "cuda/driver.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <format>

namespace ring::hardware {
namespace {

constexpr std::string_view kLibrary = "libcuda.so.1";
constexpr int kMinCapability = 75;  // the first that nvcc 13 compiles for

void* load_library() {
  static void* const handle = dlopen(kLibrary.data(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw NoGpu(std::format("no GPU: cannot load the driver, {}", kLibrary));
  return handle;
}

/// The API returns only the CUDA version. The driver's release is the suffix of its file name.
std::string query_driver_release() {
  int version = 0;
  get_driver().get_version(&version);
  link_map* loaded = nullptr;
  dlinfo(load_library(), RTLD_DI_LINKMAP, &loaded);
  const std::string file = std::filesystem::weakly_canonical(loaded->l_name).filename();
  return std::format("{} (CUDA {}.{})", file.substr(file.find(".so.") + 4), version / 1000,
                     version % 1000 / 10);
}

Gpu query_gpu() {
  const Driver& api = get_driver();
  // Streams share 8 hardware queues by default, and work can wait behind another stream's kernel.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*overwrite=*/0);
  Gpu gpu;
  Result result = api.init.try_call(0);
  if (result == Result::success) result = api.get_device.try_call(&gpu.device, 0);
  if (result != Result::success) throw NoGpu("no GPU: " + describe_result(result));

  const auto attribute = [&](DeviceAttribute attribute_id) {
    int value = 0;
    api.get_device_attribute(&value, attribute_id, gpu.device);
    return value;
  };
  std::array<char, 256> name{};
  api.get_device_name(name.data(), name.size() - 1, gpu.device);
  const int major = attribute(DeviceAttribute::capability_major);
  const int minor = attribute(DeviceAttribute::capability_minor);
  gpu.name = name.data();
  gpu.architecture = std::format("sm_{}{}", major, minor);
  gpu.driver = query_driver_release();
  gpu.multiprocessors = attribute(DeviceAttribute::multiprocessors);
  gpu.max_thread_count =
      gpu.multiprocessors * attribute(DeviceAttribute::max_threads_per_multiprocessor);
  if (10 * major + minor < kMinCapability) {
    throw NoGpu(std::format("no GPU of sm_75 or later: the {} is {}", gpu.name, gpu.architecture));
  }
  return gpu;
}

}  // namespace

void* find_symbol(const char* name) {
  void* symbol = dlsym(load_library(), name);
  if (symbol == nullptr) throw NoGpu(std::format("no GPU: {} lacks {}", kLibrary, name));
  return symbol;
}

std::string describe_result(Result result) {
  const char *name = nullptr, *text = nullptr;
  if (get_driver().get_error_name.try_call(result, &name) != Result::success ||
      get_driver().get_error_text.try_call(result, &text) != Result::success) {
    return std::format("driver error {}", static_cast<int>(result));
  }
  return std::format("{} ({})", text, name);
}

DriverError::DriverError(Result result, const char* call)
    : Error(std::format("{}: {}", call, describe_result(result))), result_(result) {}

const Driver& get_driver() {
  static const Driver entries;
  return entries;
}

const Gpu& find_gpu() {
  static const Gpu gpu = query_gpu();
  return gpu;
}

}  // namespace ring::hardware
