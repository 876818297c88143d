# A project of its own, since it needs Clang and only the code that parses and judges. Run it with test/fuzz.
cmake_minimum_required(VERSION 3.22)
project(allot_fuzzers LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
find_library(LIBYAML yaml REQUIRED)
find_path(LUA_INCLUDE_DIR lua.hpp PATH_SUFFIXES lua5.4 REQUIRED)
find_library(LIBLUA lua5.4-c++ REQUIRED)

# Comparisons are not traced: that takes most of the speed, and the seeds hold every keyword.
add_compile_options(-O${FUZZ_OPTIMISATION} -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-coverage=trace-cmp -fno-sanitize=vptr -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
                    -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/ignored.txt)
add_link_options(-fsanitize=fuzzer,address,undefined)

get_filename_component(root ../.. ABSOLUTE)
include_directories(${root} ${PROJECT_BINARY_DIR}/made ${LUA_INCLUDE_DIR})
link_libraries(fmt::fmt spdlog::spdlog ${LIBYAML} ${LIBLUA})

include(${root}/deploy/shipped.cmake)

# The files of a folder compile as one unit. Nothing here reaches a cluster: no_cluster.cpp stands for that code.
list(APPEND patterns admission/*.cpp limits/*.cpp quota/*.cpp)
foreach(name commands/check/* commands/status/* commands/suggest/* judge/* manifests/* state_source/*
             kube/line_splitter webhook/replica/watch_event webhook/rules/election/standby_messages
             system/clock system/log system/terminal)
  list(APPEND patterns server/${name}.cpp)
endforeach()
list(TRANSFORM patterns PREPEND ${root}/)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
list(FILTER sources EXCLUDE REGEX "/state_source/(cluster_reader|cluster_session|other_tools/cluster_listing)\\.cpp$")
add_library(fuzzed STATIC ${sources} no_cluster.cpp)
set_target_properties(fuzzed PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  get_filename_component(folder ${source} DIRECTORY)
  file(RELATIVE_PATH folder ${root} ${folder})
  string(REPLACE / _ group ${folder})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_precompile_headers(fuzzed PRIVATE <algorithm> <chrono> <functional> <map> <memory> <optional> <set> <string>
                          <unordered_map> <vector> <fmt/core.h> <rapidjson/document.h>)

add_library(client STATIC url_library.cpp)
foreach(name certs/base64 server/https/host_port server/https/proxy server/https/url server/kube/config
             server/kube/kubeconfig server/system/small_file)
  target_sources(client PRIVATE ${root}/${name}.cpp)
endforeach()
set_target_properties(client PROPERTIES UNITY_BUILD ON)
target_link_libraries(client PUBLIC fuzzed OpenSSL::Crypto)
target_link_libraries(fuzzed INTERFACE client)

add_library(entry OBJECT entry.cpp mutator.cpp)
target_compile_options(entry PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
foreach(target commands kubeconfig manifests quantity review scripts standby watch)
  add_executable(${target} ${target}.cpp)
  target_link_libraries(${target} PRIVATE entry fuzzed)
  target_precompile_headers(${target} REUSE_FROM fuzzed)
endforeach()
