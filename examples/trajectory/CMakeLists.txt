# cmake -S . -B build && cmake --build build && build/trajectory
cmake_minimum_required(VERSION 3.16)
project(trajectory C)

set(KCC kcc CACHE STRING "The command that runs the compiler")
set(KCC_TARGETS cpu,cuda,vulkan CACHE STRING "The targets to build for")
find_package(Threads REQUIRED)

add_custom_command(
    OUTPUT rocket.c rocket.h
    COMMAND ${KCC} grad ${PROJECT_SOURCE_DIR}/rocket.k -t ${KCC_TARGETS} -o rocket.kmod
    COMMAND ${KCC} export rocket.kmod
    DEPENDS rocket.k
    VERBATIM)

add_executable(trajectory main.c ${PROJECT_BINARY_DIR}/rocket.c)
target_include_directories(trajectory PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(trajectory PRIVATE Threads::Threads ${CMAKE_DL_LIBS} $<$<BOOL:${UNIX}>:m>)
