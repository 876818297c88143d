# A project of its own, since it needs Clang and only the code that parses and judges. Run it with test/fuzz.
cmake_minimum_required(VERSION 3.22)
project(allot_fuzzers LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
find_package(fmt REQUIRED)
find_library(LIBYAML yaml REQUIRED)

# Comparisons are not traced: that takes most of the speed, and the seeds hold every keyword.
add_compile_options(-O${FUZZ_OPTIMISATION} -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-coverage=trace-cmp -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
                    -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/ignored.txt)
add_link_options(-fsanitize=fuzzer,address,undefined)

get_filename_component(root ../.. ABSOLUTE)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/admission/*.cpp ${root}/limits/*.cpp ${root}/quota/*.cpp
     ${root}/server/manifests/*.cpp ${root}/server/state_source/catalog.cpp)
list(FILTER sources EXCLUDE REGEX "/server/manifests/paths\\.cpp$")
add_library(fuzzed STATIC ${sources} ${root}/server/judge/judge.cpp ${root}/server/kube/line_splitter.cpp
            ${root}/server/replica/watch_event.cpp)
target_include_directories(fuzzed PUBLIC ${root})
target_link_libraries(fuzzed PUBLIC fmt::fmt ${LIBYAML})
target_precompile_headers(fuzzed PRIVATE <algorithm> <chrono> <functional> <map> <memory> <optional> <set> <string>
                          <unordered_map> <vector> <fmt/core.h> <rapidjson/document.h>)

add_library(entry OBJECT entry.cpp mutator.cpp)
target_compile_options(entry PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
target_link_libraries(entry PUBLIC fuzzed)
foreach(target manifests quantity review watch)
  add_executable(${target} ${target}.cpp)
  target_link_libraries(${target} PRIVATE entry)
  target_precompile_headers(${target} REUSE_FROM fuzzed)
endforeach()
