find_package(Catch2 2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE allot_server_serve allot_server_check allot_server_snapshot allot_server_status
                      allot_server_suggest Catch2::Catch2)
target_include_directories(unit_tests PRIVATE unit)
# Test code is slow to optimise and gains nothing from it. The libraries under test stay optimised.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE CATCH_CONFIG_FAST_COMPILE)
set_source_files_properties(unit/main.cpp PROPERTIES COMPILE_DEFINITIONS CATCH_CONFIG_MAIN)
set_source_files_properties(unit/source_folder.cpp PROPERTIES
                            COMPILE_DEFINITIONS ALLOT_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
