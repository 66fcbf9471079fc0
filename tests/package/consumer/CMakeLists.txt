cmake_minimum_required(VERSION 4.4)
project(consumer CXX)

find_package(ringsim 0.1 REQUIRED COMPONENTS testing)
add_executable(add_up_test add_up_test.cpp)
target_link_libraries(add_up_test ringsim::testing)

enable_testing()
add_test(NAME property COMMAND add_up_test)
add_test(NAME scenario COMMAND ringsim::program "${CMAKE_CURRENT_SOURCE_DIR}/add_up.yaml")
