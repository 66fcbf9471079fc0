// Times one workload's OpenCL version, and prints the seconds. It is a separate program because
// Oclgrind replaces the OpenCL library of a whole process.
//
//   ringsim-bench-opencl KERNELS.cl PLATFORM WORKLOAD SIZE

#include <CL/cl.h>

#include <array>
#include <format>
#include <print>
#include <string>

#include <ringsim/host/finding.hpp>

#include "host/system/files.hpp"
#include "tools/bench/clock.hpp"
#include "tools/bench/workload.hpp"

namespace ring::bench {
namespace {

void check(cl_int status, const char* what) {
  if (status != CL_SUCCESS) throw Error(std::format("OpenCL could not {} ({})", what, status));
}

cl_device_id find_device(const std::string& platform) {
  std::array<cl_platform_id, 16> all{};
  clGetPlatformIDs(all.size(), all.data(), nullptr);
  for (cl_platform_id each : all) {
    std::array<char, 256> name{};
    if (each != nullptr)
      clGetPlatformInfo(each, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
    if (name.data() != platform) continue;
    cl_device_id device = nullptr;
    check(clGetDeviceIDs(each, CL_DEVICE_TYPE_CPU, 1, &device, nullptr), "find a CPU device");
    return device;
  }
  throw Error("unknown OpenCL platform " + platform);
}

// A handle that could not be created is null, and fails the next checked call. Process exit
// releases the handles.
double time_launch(const std::string& source, cl_device_id device, const Workload& work) {
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr), "build the kernels");
  cl_kernel kernel = clCreateKernel(program, work.name.c_str(), nullptr);

  const auto pass = [&](cl_uint index, Words& words) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, words.size() * sizeof(unsigned),
                                   words.data(), nullptr);
    check(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer), "pass a buffer");
    return buffer;
  };
  Words input = work.input();
  pass(0, input);
  check(clSetKernelArg(kernel, 2, sizeof work.n, &work.n), "pass n");

  const auto& [grid, block, shared_bytes, cooperative] = work.shape;
  const std::array<std::size_t, 2> local = {block.x, block.y};
  const std::array<std::size_t, 2> global = {local[0] * grid.x, local[1] * grid.y};
  const auto launch = [&] {
    Words out(work.outputs);
    cl_mem buffer = pass(1, out);
    const double seconds = measure_seconds([&] {
      check(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, global.data(), local.data(), 0,
                                   nullptr, nullptr),
            "launch");
      check(clFinish(queue), "finish");
    });
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, out.size() * sizeof(unsigned), out.data(),
                              0, nullptr, nullptr),
          "read the result");
    work.verify(out);
    return seconds;
  };
  launch();  // PoCL compiles for the block size at the first launch
  return measure_minimum(launch);
}

}  // namespace
}  // namespace ring::bench

int main(int count, char** arguments) try {
  using namespace ring::bench;
  if (count != 5)
    throw ring::Error("usage: ringsim-bench-opencl KERNELS.cl PLATFORM WORKLOAD SIZE");
  std::print("{}\n", time_launch(ring::read_file(arguments[1]).value(), find_device(arguments[2]),
                                 get_workload(arguments[3], std::stod(arguments[4]))));
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 2;
}
