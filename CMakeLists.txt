cmake_minimum_required(VERSION 3.22)
project(allot VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Kubernetes admission webhook for quotas and limits")

option(ALLOT_TESTS "Build the unit tests" ON)
option(ALLOT_WERROR "Treat compiler warnings in the source as errors" OFF)
set(ALLOT_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

add_compile_options(-fstack-protector-strong)
add_link_options(-Wl,-z,relro,-z,now)
if(ALLOT_SANITIZE)
  add_compile_options(-fsanitize=${ALLOT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
  add_link_options(-fsanitize=${ALLOT_SANITIZE})
  # UBSan opens a pipe to look at a vptr, so where descriptors have run out it takes a sound object for a bad one.
  add_compile_options(-fno-sanitize=vptr)
endif()

find_package(Boost 1.81 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/document.h REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(LIBYAML_INCLUDE_DIR yaml.h REQUIRED)
find_library(LIBYAML yaml REQUIRED)
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)

function(allot_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                         -Wno-missing-field-initializers $<$<BOOL:${ALLOT_WERROR}>:-Werror>)
endfunction()

# One library per folder. Its headers are reachable only through a link that its users inherit, so including a
# folder that is not listed as a dependency fails to build.
function(allot_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(include_root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${include_root}/${folder} SYMBOLIC)
  add_library(allot_${folder} STATIC ${sources})
  target_include_directories(allot_${folder} PUBLIC ${include_root})
  target_link_libraries(allot_${folder} PUBLIC ${ARGN})
  allot_warnings(allot_${folder})
endfunction()

allot_library(admission fmt::fmt Boost::headers)
allot_library(limits allot_admission)
allot_library(quota allot_admission allot_limits)
allot_library(certs OpenSSL::Crypto fmt::fmt)
allot_library(server allot_admission allot_limits allot_quota allot_certs
              OpenSSL::SSL spdlog::spdlog ${LIBYAML} ${PROMETHEUS_CORE} Threads::Threads)

add_executable(allot server/main.cpp)
target_link_libraries(allot PRIVATE allot_server)
target_compile_definitions(allot PRIVATE ALLOT_VERSION="${PROJECT_VERSION}")
allot_warnings(allot)

include(deploy/package.cmake)

if(ALLOT_TESTS)
  add_subdirectory(test)
endif()
