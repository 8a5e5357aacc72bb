cmake_minimum_required(VERSION 3.25)
project(my_kernels CXX)

find_package(opfuzz REQUIRED)
opfuzz_add_tests(kernel_tests kernel_tests.cpp)
