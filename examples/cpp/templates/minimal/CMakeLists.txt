cmake_minimum_required(VERSION 3.16)
project(minimal CXX)
add_executable(minimal main.cpp)
