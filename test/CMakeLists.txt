find_package(Catch2 2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
file(GLOB simulation CONFIGURE_DEPENDS unit/server/replica/rules/simulation/*.cpp unit/plain_tree.cpp)
list(REMOVE_ITEM sources ${simulation})

# The simulation runs thousands of seeds, so unlike the tests it is optimised.
add_library(simulation OBJECT ${simulation})
target_link_libraries(simulation PUBLIC allot_server_replica_rules)
target_include_directories(simulation PRIVATE unit)
target_compile_options(simulation PRIVATE -O1)

add_executable(unit_tests ${sources})
# The tests in each of these folders compile as one unit.
set_target_properties(unit_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(folder quota/forecast server/replica/rules)
  file(GLOB together unit/${folder}/*.cpp)
  get_filename_component(group ${folder} NAME)
  set_source_files_properties(${together} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_link_libraries(unit_tests PRIVATE allot_server_serve allot_server_check allot_server_snapshot allot_server_status
                      allot_server_suggest simulation Catch2::Catch2)
target_include_directories(unit_tests PRIVATE unit)
# Test code is slow to optimise and gains nothing from it. The libraries under test stay optimised.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE CATCH_CONFIG_FAST_COMPILE)
set_source_files_properties(unit/main.cpp PROPERTIES COMPILE_DEFINITIONS CATCH_CONFIG_MAIN)
set_source_files_properties(unit/source_folder.cpp PROPERTIES
                            COMPILE_DEFINITIONS ALLOT_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
