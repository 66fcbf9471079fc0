cmake_minimum_required(VERSION 4.4)
project(shipping CXX CUDA)

find_package(ringsim REQUIRED)
add_executable(adder main.cu)
ringsim_emit_cuda(adder SCENARIO add_up.yaml OUTPUT add_up.cuh)

# A CUDA source of a target that uses the host API gets NVIDIA's headers, not the dialect.
add_library(mixed OBJECT mixed.cu)
target_link_libraries(mixed ringsim::ringsim)
