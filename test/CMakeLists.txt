find_package(Catch2 2 REQUIRED)

# Test code is slow to optimise and gains nothing from it. The libraries under test stay optimised.
add_library(test_support STATIC unit/main.cpp unit/scratch_folder.cpp unit/source_folder.cpp)
set_target_properties(test_support PROPERTIES UNITY_BUILD OFF)
target_link_libraries(test_support PUBLIC Catch2::Catch2)
target_include_directories(test_support PUBLIC unit)
target_compile_options(test_support PUBLIC -O0)
target_compile_definitions(test_support PUBLIC CATCH_CONFIG_FAST_COMPILE)
set_source_files_properties(unit/main.cpp PROPERTIES COMPILE_DEFINITIONS CATCH_CONFIG_MAIN)
set_source_files_properties(unit/source_folder.cpp PROPERTIES
                            COMPILE_DEFINITIONS ALLOT_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

# These two run thousands of seeds, so unlike the tests they are optimised.
add_library(plain_tree STATIC unit/plain_tree.cpp)
target_link_libraries(plain_tree PUBLIC allot_server_judge)
file(GLOB simulation_sources CONFIGURE_DEPENDS unit/server/webhook/rules/simulation/*.cpp)
add_library(simulation STATIC ${simulation_sources})
target_link_libraries(simulation PUBLIC allot_server_webhook_rules plain_tree)
foreach(target plain_tree simulation)
  target_include_directories(${target} PUBLIC unit)
  target_compile_options(${target} PRIVATE -O1)
endforeach()

# Each folder of tests is a program, test_FOLDER, which links the library that it mirrors.
file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*_test.cpp)
list(TRANSFORM folders REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
  string(REPLACE / _ name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
  add_executable(test_${name} ${sources})
  add_test(NAME ${folder} COMMAND test_${name})
  set(mirrored allot_${name})
  while(mirrored MATCHES _ AND NOT TARGET ${mirrored})
    string(REGEX REPLACE "_[^_]*$" "" mirrored ${mirrored})
  endwhile()
  target_link_libraries(test_${name} PRIVATE test_support ${mirrored} allot_server_judge allot_server_manifests)
  if(folder MATCHES "^(quota/forecast|server/manifests)")
    target_link_libraries(test_${name} PRIVATE allot_server_state_source)
  elseif(folder STREQUAL server/system)
    target_link_libraries(test_${name} PRIVATE allot_server_https)  # It has the compiled parts of Asio's TLS.
  elseif(folder MATCHES "^server/webhook/rules")
    target_link_libraries(test_${name} PRIVATE simulation)
  endif()
endforeach()

target_link_libraries(test_quota_tree PRIVATE plain_tree)
target_link_libraries(test_server_https PRIVATE allot_server_webhook_replica)
